"""Filter: from one frame's observations to a steady track."""
