"""What goes wrong. Each fault returns once what it broke has been started again."""

import signal
import time

# PostgreSQL's SIGQUIT ends all its processes at once, with no checkpoint. SIGKILL would leave the children running.
CRASH_SIGNALS = {"postgresql": signal.SIGQUIT, "mariadb": signal.SIGKILL}


def kill_node(cluster, chance):
    _kill_and_start(chance.choice(cluster.nodes))


def kill_gunicorn_worker(cluster, chance):
    chance.choice(cluster.nodes).kill_a_worker()


def drop_mail_server(cluster, chance):
    cluster.mail.stop()
    time.sleep(chance.uniform(0.3, 1.5))
    cluster.mail.start()


def kill_worker(cluster, chance):
    _kill_and_start(cluster.worker)


def restart_database(cluster, chance):
    cluster.database.restart()


def crash_database(cluster, chance):
    database = cluster.database
    database.process.send_signal(CRASH_SIGNALS[database.name])
    database.process.wait()
    database.restart()


def kill_gunicorn_worker_without_database(cluster, chance):
    """As when a machine runs out of memory: the new worker starts while the database is still away."""
    cluster.database.stop()
    kill_gunicorn_worker(cluster, chance)
    time.sleep(chance.uniform(1.5, 2.5))
    cluster.database.start()


def _kill_and_start(process):
    process.kill()
    process.start()


def plan_faults(cluster, count, chance):
    """Every kind comes once before any comes again."""
    kinds = [kill_node, kill_gunicorn_worker, drop_mail_server]
    if cluster.database:
        kinds += [kill_worker, restart_database, crash_database, kill_gunicorn_worker_without_database]
    planned = []
    while len(planned) < count:
        planned += chance.sample(kinds, len(kinds))
    return planned[:count]
