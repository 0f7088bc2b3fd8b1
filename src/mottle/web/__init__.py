"""The local web server and its pages. They parse, call and show."""
