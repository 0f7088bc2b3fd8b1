"""The rule network of Greenspan, Goodman and Chellappa."""
