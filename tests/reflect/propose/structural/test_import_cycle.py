from tests.reflect.propose.structural.running import repair

ORDERS = "from app.users import User\n\n\nclass Order(User):\n    pass\n"
BOTH_WAYS = "import app.users, app.orders"


def users_after(make_repo, users, test=BOTH_WAYS):
    files = {"app/__init__.py": "", "app/users.py": users, "app/orders.py": ORDERS, "test_it.py": test}
    return repair(make_repo(files))["app/users.py"]


def test_removes_an_unused_import(make_repo):
    rest = "class User:\n    pass\n"
    assert users_after(make_repo, f"from app.orders import Order\n\n\n{rest}") == rest


def test_defers_into_the_branch_that_needs_it(make_repo):
    body = "class User:\n    def buy(self, n):\n        if n:\n{}            return Order()\n"
    deferred = body.format("            from app.orders import Order\n\n")
    assert users_after(make_repo, "from app.orders import Order\n\n\n" + body.format("")) == deferred


def test_keeps_annotations_valid_under_type_checking(make_repo):
    users = "from app.orders import Order\n\n\nclass User:\n    def pay(self, order: list[Order]): ...\n"
    assert users_after(make_repo, users) == (
        "from typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n    from app.orders import Order\n\n\n"
        'class User:\n    def pay(self, order: "list[Order]"): ...\n'
    )


def test_keeps_a_re_export(make_repo):
    users = "from app.orders import Order\n\n\nclass User:\n    pass\n"
    after = users_after(make_repo, users, "from app.users import Order")
    assert after == "class User:\n    pass\n\n\nfrom app.orders import Order\n"


def test_goes_round_the_package_to_the_definition(make_repo):
    files = {
        "app/__init__.py": "from .orders import Order\nfrom .users import User\n",
        "app/users.py": "class User:\n    pass\n",
        "app/orders.py": ORDERS.replace("app.users", "app"),
    }
    assert repair(make_repo({**files, "test_it.py": BOTH_WAYS})) == {"app/orders.py": ORDERS}


def test_keeps_an_unused_import_whose_module_registers_something(make_repo):
    users = (
        "import app.orders\n\nKINDS = []\n\n\nclass User:\n    def __init_subclass__(cls):\n        KINDS.append(cls)\n"
    )
    assert "import app.orders" in users_after(make_repo, users, "import app.users\nassert app.users.KINDS")
