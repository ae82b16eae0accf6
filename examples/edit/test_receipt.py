from receipt import total


def test_total():
    assert total(["$1.50", "2.25"]) == 375
