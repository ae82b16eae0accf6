"""With real Django, Flask and FastAPI."""

import regraft
from tests.repos import contents, offered
from tests.scripted_server import scripted_server

DJANGO = {
    "manage.py": """
        import os, sys
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "site_.settings")
        from django.core.management import execute_from_command_line
        execute_from_command_line(sys.argv)
    """,
    "site_/__init__.py": "",
    "site_/settings.py": """
        SECRET_KEY = "x"
        INSTALLED_APPS = ["books"]
        ROOT_URLCONF = "site_.urls"
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}}
        DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
    """,
    "site_/urls.py": "from django.urls import path\nfrom books import views\nurlpatterns = [path('', views.titles)]\n",
    "db.sqlite3": b"",
    "books/__init__.py": "",
    "books/models.py": """
        from django.db import models

        class Book(models.Model):
            title = models.CharField(max_length=50)
            pages = models.IntegerField()
    """,
    "books/views.py": """
        from django.http import JsonResponse
        from books.models import Book

        def titles(request):
            books = Book.objects.filter(pages__gt=100).order_by("title")
            return JsonResponse({"titles": [book.title for book in books]})
    """,
    "books/tests.py": """
        from django.test import TestCase, TransactionTestCase
        from books.models import Book

        class Empty(TransactionTestCase):
            def test_none(self):
                self.assertEqual(Book.objects.count(), 0)

        class Titles(TestCase):
            @classmethod
            def setUpTestData(cls):
                for title, pages in (("b", 300), ("a", 200), ("c", 50)):
                    Book.objects.create(title=title, pages=pages)

            def test_titles(self):
                self.client.raise_request_exception = False
                response = self.client.get("/")
                self.assertEqual(response.status_code, 200)
                self.assertEqual(response.json(), {"titles": ["a", "b"]})
    """,
}
FLASK = {
    "app.py": """
        from flask import Flask, url_for
        app = Flask(__name__)

        @app.get("/")
        def index():
            return "home"

        @app.get("/link")
        def link():
            return url_for("indx")
    """,
    "test_app.py": "from app import app\n"
    "def test_link():\n    assert app.test_client().get('/link').status_code == 200\n",
}
FASTAPI = {
    "api.py": """
        from fastapi import FastAPI
        from pydantic import BaseModel
        app = FastAPI()

        class Item(BaseModel):
            name: str
            quantity: int

        @app.post("/items")
        def add(item: Item):
            return {"total": item.quantity}
    """,
    "test_api.py": """
        from fastapi.testclient import TestClient
        from api import app

        def test_add():
            response = TestClient(app, raise_server_exceptions=False).post("/items", json={"name": "pen"})
            assert response.status_code == 200
    """,
}


def changed(files, path, old, new):
    assert old in files[path]
    return {**files, path: files[path].replace(old, new)}


def test_a_django_project_runs_with_its_settings_and_a_test_database(make_repo):
    repo = make_repo({f"backend/{path}": text for path, text in DJANGO.items()})
    before = contents(repo)
    result = regraft.repair(repo, model="none")
    assert (result.status, result.steps[1].tests) == ("passing", "2 passed") and contents(repo) == before


def test_a_django_view_is_mended_with_a_name_that_the_caught_error_offers(make_repo):
    result = regraft.repair(make_repo(changed(DJANGO, "books/views.py", "pages__gt", "page__gt")), model="none")
    assert "+    books = Book.objects.filter(pages__gt=100)" in offered(result)


def test_a_django_model_that_cannot_be_imported_is_mended(make_repo):
    repo = make_repo(changed(DJANGO, "books/views.py", "from books.models import Book", ""))
    result = regraft.repair(repo, model="none")
    assert result.status == "repaired" and "import Book" in result.diff


def test_flasks_500_leads_to_the_error_behind_it(make_repo):
    repo = make_repo(FLASK)
    found = regraft.locate(repo)
    assert "after BuildError" in found.failures["test_app.py::test_link"]
    assert (found.suspects[0].qualname, found.suspects[0].lines[0]) == ("link", 10)
    assert 'url_for("index")' in offered(regraft.repair(repo, model="none"))


def test_fastapis_422_leads_to_the_declared_field_and_the_model_sees_the_body(make_repo):
    repo = make_repo(FASTAPI)
    assert regraft.locate(repo).suspects[0].qualname == "Item.quantity"
    with scripted_server(["```python\nclass Item(BaseModel):\n    name: str\n    quantity: int = 1\n```"]) as server:
        result = regraft.repair(repo, model=server.url)
    assert "Field required" in server.requests[0]["messages"][0]["content"]
    assert "+    quantity: int = 1" in offered(result)


def test_fastapis_500_leads_to_the_error_behind_it(make_repo):
    files = changed(
        changed(FASTAPI, "api.py", "quantity: int", "quantity: int = 1"), "api.py", "item.quantity", "1 / 0"
    )
    found = regraft.locate(make_repo(files))
    assert "after ZeroDivisionError" in found.failures["test_api.py::test_add"] and found.suspects[0].qualname == "add"
