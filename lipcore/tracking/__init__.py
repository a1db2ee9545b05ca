"""Following lips through a stream: followers for one face each, and the tracker over them."""
