"""Training the model that matches lips to sound."""
