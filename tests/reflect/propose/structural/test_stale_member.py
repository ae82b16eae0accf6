from tests.reflect.propose.structural.running import repair

CART = """\
class Cart:
    def __init__(self):
        self.lines = {}
        self.owner = "me"

    def put(self, name, price):
        self.lines[name] = price

    def amount_due(self):
        return sum(self.lines.values())
"""
FILLS = "from cart import Cart\ncart = Cart()\ncart.put('a', 2)\n"


def test_rewires_an_attribute_of_self(make_repo):
    broken = CART.replace("self.lines[name]", "self._prices[name]")
    root = make_repo({"cart.py": broken, "test_it.py": FILLS + "assert cart.amount_due() == 2"})
    assert repair(root) == {"cart.py": CART}


def test_rewires_objects_that_only_the_error_identifies(make_repo):
    till = """\
class Bill:
    def total(self):
        return 0

    def show(self):
        return self.total()


def charge(basket):
    return basket.total()


def untested(basket, cart):
    return basket.total() + cart.total()


def unrelated(bill):
    return bill.total()
"""
    test = FILLS + "import till\nassert getattr(till, 'charge')(cart) == 2"
    root = make_repo({"cart.py": CART, "till.py": till, "test_it.py": test})
    expected = till.replace("basket.total", "basket.amount_due").replace("cart.total", "cart.amount_due")
    assert repair(root) == {"till.py": expected}


def test_renames_back_a_method_that_tests_call_with_its_overrides(make_repo):
    cart = CART + "\n\nclass Gift(Cart):\n    def amount_due(self):\n        return 0 * super().amount_due()\n"
    root = make_repo({"cart.py": cart, "test_it.py": FILLS + "assert cart.total() == 2"})
    assert repair(root) == {"cart.py": cart.replace("amount_due", "total")}


def test_renames_a_first_assignment_that_was_left_behind(make_repo):
    whole = CART + "\n    def empty(self):\n        self.lines = {}\n"
    broken = whole.replace("self.lines = {}", "self.stock = {}", 1)
    assert repair(make_repo({"cart.py": broken, "test_it.py": FILLS})) == {"cart.py": whole}


def test_rewires_a_member_of_an_enum(make_repo):
    main = "from enum import Enum\n\n\nclass Light(Enum):\n    STOP = 1\n    GO = 2\n\n\nA = Light.GO\nB = Light.RED\n"
    root = make_repo({"main.py": main, "test_it.py": "import main\nassert main.B.value == 1"})
    assert repair(root) == {"main.py": main.replace("RED", "STOP")}
