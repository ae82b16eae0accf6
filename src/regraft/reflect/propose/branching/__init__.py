"""Growing other code from the places where a model disagrees with the old."""
