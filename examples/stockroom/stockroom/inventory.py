"""What is on the shelves."""


class Inventory:
    def __init__(self):
        self.counts = {}

    def count(self, item):
        return self.counts.get(item, 0)

    def add(self, item, quantity):
        self.counts[item] = self.count(item) + quantity

    def remove(self, item, quantity):
        """Take items off the shelf, and return how many are left."""
        in_stock = self.count(item)
        self.counts[item] = in_stock - quantity
        return self.counts[item]

    def running_low(self, threshold=3):
        return sorted(item for item, count in self.counts.items() if count < threshold)
