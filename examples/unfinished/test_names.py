from names import initials


def test_initials():
    assert initials("ada king lovelace") == "AKL"
    assert initials("Alan Turing") == "AT"
    assert initials("") == ""
