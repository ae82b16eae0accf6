def initials(name):
    """The first letter of each word, in capitals."""
    raise NotImplementedError
