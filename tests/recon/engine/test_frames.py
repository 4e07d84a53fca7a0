from recon.domain import frames
from recon.models import Book
from recon.queries import books, neighbourhood
from recon.queries.stored import View
from tests.books import fill, order, reconcile


def test_each_stage_gives_the_columns_that_it_declares():
    reconcile(orders=[order("A", 10)], firm=[fill("F", "A", 10, "5", 1)], exchange=[fill("E", "B", 10, "5", 1)])
    around = neighbourhood.of_books(View.at(), books.first_chunk(Book.objects.all()))
    context, book_set = around.view.context(around.events), around.book_set()
    for frame, declared in [
        (around.events.fills, frames.PREPARED_FILLS),
        (around.events.orders, frames.PREPARED_ORDERS),
        (context.clock, frames.CLOCK),
        (context.rulings, frames.RULINGS),
        (book_set.fills, frames.PLACED_FILLS),
        (book_set.heads, frames.HEADS),
        (book_set.registry.orders, frames.ORDERS),
        (book_set.registry.aliases, frames.ALIASES),
        (book_set.registry.versions, frames.VERSIONS),
    ]:
        assert dict(frame.schema) == dict(declared)
