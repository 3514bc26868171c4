"""One module for each kind of suspicious code. Each offers `signs(file, change)`."""
