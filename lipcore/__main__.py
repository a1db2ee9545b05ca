"""``python -m lipcore``."""

from lipcore.cli import main

if __name__ == "__main__":
    main()
