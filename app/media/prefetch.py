"""Decoding on one thread while another tracks."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Event


@contextmanager
def read_ahead[Item](items: Iterator[Item], depth: int = 8) -> Iterator[Iterator[Item]]:
    """The same items, fetched on another thread. An error is raised at its index in the sequence.

    When the block exits, the thread has stopped, so the clip can be read or closed again.
    """
    # A future for each item would cost the tracker's thread a few percent.
    queue: SimpleQueue[Item | None] = SimpleQueue()
    free_slots: SimpleQueue[None] = SimpleQueue()
    stop_requested = Event()

    def produce_items() -> None:
        try:
            for count, item in enumerate(items, 1):
                queue.put(item)
                if count >= depth:
                    free_slots.get()
                if stop_requested.is_set():
                    break
        finally:
            queue.put(None)

    def consume_items(producer: Future[None]) -> Iterator[Item]:
        while (item := queue.get()) is not None:
            free_slots.put(None)
            yield item
        producer.result()

    with ThreadPoolExecutor(1, "read-ahead") as executor:
        try:
            yield consume_items(executor.submit(produce_items))
        finally:
            stop_requested.set()
            free_slots.put(None)
