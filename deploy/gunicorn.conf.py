"""gunicorn settings for a server: gslim serve DIR --config deploy/gunicorn.conf.py

They add to those that `gslim serve` always sets (study_app/server/master.py), and are read again on a reload.
Leave `accesslog` unset: its lines would hold each participant's address and token.
"""

import os

workers = min(8, os.cpu_count() or 1)  # one for each core; each opens up to 10 database connections
worker_tmp_dir = "/dev/shm"  # the workers' heartbeat, which a busy or full disk must not hold up
graceful_timeout = 30  # seconds in which a stopping worker may finish its requests
loglevel = "info"  # also starts, stops and reloads
