"""Made pictures, whose labels are exact."""
