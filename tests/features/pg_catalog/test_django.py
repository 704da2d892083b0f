"""A Django project, made by `startproject` and changed only to name its database and its app."""

import json
import subprocess
import sys
from importlib.util import find_spec

import pytest
from psycopg.conninfo import conninfo_to_dict

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("django"), reason="needs Django")]

SETTINGS = """
INSTALLED_APPS += ["library"]
DATABASES = {{"default": {{
    "ENGINE": "django.db.backends.postgresql", "NAME": "{dbname}", "USER": "{user}", "HOST": "{host}", "PORT": {port},
}}}}
"""
MODELS = """
import uuid
from django.db import models
from django.db.models.functions import Lower

class Author(models.Model):
    name = models.CharField(max_length=20, unique=True)
    born = models.IntegerField(null=True)
    rank = models.IntegerField(default=0, db_index=True)

class Book(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    author = models.ForeignKey(Author, models.CASCADE, related_name="books")
    editors = models.ManyToManyField(Author, blank=True, related_name="edited")
    title = models.CharField(max_length=50, db_index=True)
    price = models.DecimalField(max_digits=6, decimal_places=2, default=5)
    facts = models.JSONField(default=dict)
    added = models.DateTimeField(default="2024-02-29T12:00Z")

    class Meta:
        unique_together = [("author", "title")]
        indexes = [models.Index(Lower("title"), name="by_title", condition=models.Q(price__gt=1))]
        constraints = [models.CheckConstraint(condition=models.Q(price__gte=0), name="not_free")]
"""
CHANGES = {
    "max_length=20, unique=True": "max_length=40",
    "IntegerField(null=True)": "PositiveBigIntegerField(default=1900)",
    "IntegerField(default=0, db_index=True)": "CharField(max_length=5, default='0')",
    "CharField(max_length=50, db_index=True)": "TextField(db_index=True, db_column='heading')",
    'related_name="books"': 'related_name="books", null=True',
    '[("author", "title")]': "[]",
}
ADMIN = """
from django.contrib import admin
from library.models import Author, Book

admin.site.register(Author)
admin.site.register(
    Book, list_display=["title", "author", "facts"], list_filter=["author", "added"], search_fields=["title", "id"],
    date_hierarchy="added",
)
"""
ROWS = """
from library.models import *
austen = Author.objects.create(name="Austen")
Book.objects.create(id=uuid.UUID(int=7), author=austen, title="Emma", facts={"year": 1815}).editors.add(austen)
"""
TESTS = """
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Count, Sum
from django.test import TestCase, TransactionTestCase
from library.models import Author, Book

class Pages(TestCase):
    def setUp(self):
        self.author = Author.objects.create(name="Austen")
        facts = {"year": 1815, "tags": ["novel", "comedy"], "place": {"county": "Surrey"}}
        self.book = Book.objects.create(author=self.author, title="Emma", facts=facts)

    def test_admin(self):
        self.client.force_login(User.objects.create_superuser("ada"))
        for query in "", "?q=emm", "?added__year=2024", f"?author__id__exact={self.author.pk}&o=-3":
            self.assertContains(self.client.get(f"/admin/library/book/{query}"), "Emma")
        self.assertContains(self.client.get("/admin/auth/user/"), "ada")
        page = f"/admin/library/book/{self.book.pk}/change/"
        self.assertContains(self.client.get(page), "Surrey")
        form = {"id": self.book.pk, "author": self.author.pk, "editors": [self.author.pk], "title": "Persuasion",
                "price": "7.50", "facts": '{"year": 1817}', "added_0": "2024-03-01", "added_1": "10:00"}
        self.assertRedirects(self.client.post(page, form), "/admin/library/book/")
        self.assertEqual(Book.objects.values_list("title", "facts").get(), ("Persuasion", {"year": 1817}))
        self.assertContains(self.client.get("/admin/"), "Book object")

    def test_json_lookups(self):
        lookups = {"year": 1815, "year__gt": 1800, "place__county": "Surrey", "place__county__icontains": "rr",
                   "tags__0": "novel", "contains": {"tags": ["comedy"]}, "has_key": "place", "gone__isnull": True,
                   "has_keys": ["year", "tags"], "has_any_keys": ["x", "tags"], "year__in": [1815, 1816]}
        for lookup, value in lookups.items():
            self.assertEqual(Book.objects.filter(**{f"facts__{lookup}": value}).count(), 1, lookup)
        self.assertFalse(Book.objects.filter(facts__contained_by={"year": 1815}))

    def test_many_rows(self):
        books = Book.objects.bulk_create(Book(author=self.author, title=str(n), facts=[n]) for n in range(3))
        for book in books:
            book.facts, book.price = {"new": True}, 1
        Book.objects.bulk_update(books, ["facts", "price"])
        totals = Author.objects.annotate(count=Count("books"), total=Sum("books__price"))
        self.assertEqual(totals.values_list("count", "total").get(), (4, 8))

class Commits(TransactionTestCase):
    def test_foreign_keys_wait_for_the_commit(self):
        with transaction.atomic():
            Book.objects.create(author_id=99, title="Early")
            Author.objects.create(id=99, name="Late")
        with self.assertRaises(IntegrityError), transaction.atomic():
            Book.objects.create(author_id=100, title="Orphan")
        self.assertEqual([book.title for book in Book.objects.iterator()], ["Early"])
"""


def test_a_project(new_database, minidb_address, postgres_address, tmp_path):
    def python(*arguments):
        done = subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    def manage(*arguments, on="ours"):
        return python("manage.py", *arguments, f"--settings={on}")

    python("-m", "django", "startproject", "school", ".")
    (tmp_path / "library").mkdir()
    for name, text in {"__init__": "", "models": MODELS, "admin": ADMIN, "tests": TESTS}.items():
        (tmp_path / "library" / f"{name}.py").write_text(text)
    for name, address in {"ours": minidb_address, "theirs": postgres_address}.items():
        own = SETTINGS.format(**conninfo_to_dict(new_database(address)))
        (tmp_path / f"{name}.py").write_text(f"from school.settings import *{own}")

    manage("makemigrations", "library")
    manage("migrate")
    manage("shell", "--command", ROWS)

    models = MODELS
    for old, new in CHANGES.items():
        models = models.replace(old, new)
    (tmp_path / "library" / "models.py").write_text(models)
    assert "Alter field born on author" in manage("makemigrations", "--no-input")
    manage("migrate")
    manage("migrate", on="theirs")

    assert manage("inspectdb") == manage("inspectdb", on="theirs")
    author, book = json.loads(manage("dumpdata", "library"))
    assert author["fields"] == {"name": "Austen", "born": 1900, "rank": "0"}
    assert book["pk"] == "00000000-0000-0000-0000-000000000007"
    assert book["fields"].items() >= {"title": "Emma", "facts": {"year": 1815}, "editors": [1]}.items()
    assert "Ran 4 tests" in manage("test", "--no-input")
