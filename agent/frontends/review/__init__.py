"""Reading and labelling runs, in a local page or in the terminal."""
