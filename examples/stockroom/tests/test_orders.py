from stockroom.inventory import Inventory
from stockroom.orders import ship, total


def test_total():
    assert total({"pen": 2, "ink": 1}, {"pen": 150, "ink": 400}) == 700


def test_shipping_names_what_runs_low():
    inventory = Inventory()
    inventory.add("pen", 20)
    inventory.add("ink", 4)
    assert ship({"pen": 8, "ink": 2}, inventory) == ["ink"]
