"""The document, and the run loop that the window, the commands and the API share."""
