"""Cut a user's examples into rows of text: a file for each format."""
