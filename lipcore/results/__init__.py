"""What users get back: lips, their measures, and tracks."""
