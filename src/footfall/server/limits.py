"""How much one request may ask, and how much one worker holds. docs/server.md states them."""

BATCH_BYTES = 4 << 20
BATCH_ROWS = 10_000
DELIVERY_BYTES = 32 << 20  # Meraki sends a whole network's minute at once, and cannot split it
RANK_BYTES = 64 << 10
BODY_SECONDS = 30  # for a batch to arrive
ID_LENGTH = 256
TEXT_LENGTH = 2_000
CONTEXT_COLUMNS = 64
ROW_COLUMNS = 128
MOST_ITEMS = 1_000  # in a ranked answer

WAITING_BYTES = 32 << 20  # of batches that are not yet stored
WAITING_JOBS = 256  # for one background thread
READ_SECONDS = 2.0  # for a locked database, while the worker's other requests wait too

REPLAYED_EVENTS = 20_000  # the latest of one id that answers draw on
CACHED_VISITORS = 10_000
CACHED_ROWS = 500_000
