"""Orders, as {item: quantity}. Prices are in cents."""


def total(order, prices):
    return sum(prices[item] * quantity for item, quantity in order.items())


def ship(order, inventory):
    """Take an order out of stock, and return the items to buy again."""
    for item, quantity in order.items():
        inventory.remove(item, quantity)
    return [item for item in inventory.running_low() if item in order]
