import pytest
from stockroom.inventory import Inventory


def test_deliveries_add_up():
    inventory = Inventory()
    inventory.add("pen", 4)
    inventory.add("pen", 6)
    assert inventory.count("pen") == 10


def test_remove_returns_what_is_left():
    inventory = Inventory()
    inventory.add("pen", 5)
    assert inventory.remove("pen", 2) == 3
    assert inventory.remove("pen", 3) == 0


def test_cannot_remove_more_than_is_in_stock():
    inventory = Inventory()
    inventory.add("pen", 2)
    with pytest.raises(ValueError):
        inventory.remove("pen", 5)
    assert inventory.count("pen") == 2
    with pytest.raises(ValueError):
        inventory.remove("ink", 1)
