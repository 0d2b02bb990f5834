"""What goes wrong. Each fault returns once it has struck and its cause is mended.

Faults of one lane take turns, and the lanes run at once. To add a fault, write its function and give it a row.
"""

import errno
import os
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from histories.cluster import REQUEST_TIMEOUT_SECONDS
from support import wait_until
from support.proxy import CHANGE

IS_RUNNING = "state = 'running' AND type <> 'purge'"
RUNNING_JOBS = f"SELECT id::text, attempts FROM serac.jobs WHERE {IS_RUNNING}"


def lapse(dice):
    """Mostly short, and now and then past a request's deadline."""
    return REQUEST_TIMEOUT_SECONDS + 0.2 if dice.random() < 0.1 else dice.uniform(0.01, 0.3)


def await_strike(cluster, condition, interval=0.01):
    wait_until(lambda: cluster.check_replicas() or condition(), "a request to meet the fault", 300, interval)


def kill_replica(cluster, dice):
    replica = dice.choice(cluster.replicas)
    replica.kill()
    replica.start()


def kill_during_a_job(cluster, dice):
    """A job's row does not say which replica runs it, so all are stopped, and killed if one is caught at it."""

    def signal_all(number):
        for replica in cluster.replicas:
            replica.process.send_signal(number)

    def catch():
        if not cluster.query(RUNNING_JOBS):
            return False
        signal_all(signal.SIGSTOP)
        if not cluster.query(RUNNING_JOBS):
            return signal_all(signal.SIGCONT)
        for replica in cluster.replicas:
            replica.kill()
        # The job's last statement may have been on its way.
        abandoned = cluster.query(RUNNING_JOBS)
        cluster.abandoned_jobs.update(abandoned or ())
        for replica in cluster.replicas:
            replica.start()
        return abandoned

    await_strike(cluster, catch, interval=0.05)


def end_leases(cluster, dice):
    """Another replica then takes a job that the first is still running."""
    # The lock leaves out a job that ends meanwhile.
    running = f"SELECT id FROM serac.jobs WHERE {IS_RUNNING} FOR UPDATE SKIP LOCKED"
    statement = f"UPDATE serac.jobs SET due_at = now() WHERE id IN ({running}) RETURNING id"
    await_strike(cluster, lambda: cluster.query(statement), interval=0.05)


def restart_replica(cluster, dice):
    """A clean exit is when a sanitizer looks for leaks."""
    replica = dice.choice(cluster.replicas)
    cluster.hosts[replica].skew_clock(0)
    replica.stop()
    replica.start()


def pause_replica(cluster, dice):
    replica = dice.choice(cluster.replicas)
    replica.process.send_signal(signal.SIGSTOP)
    time.sleep(lapse(dice))
    replica.process.send_signal(signal.SIGCONT)


def skew_clock(cluster, dice):
    """It stays wrong until the round ends. Past 15 minutes, S3 refuses the replica's signatures."""
    cluster.set_clocks_right()
    seconds = dice.choice((5, 90, 600, 3 * 3600)) * dice.choice((-1, 1))
    cluster.hosts[dice.choice(cluster.replicas)].skew_clock(seconds)


def fail_disk(cause, cluster, dice):
    first = dice.randint(1, 10)
    last = first + dice.randint(0, 10)
    with cluster.hosts[dice.choice(cluster.replicas)].failing_files(cause, first, last) as calls:
        await_strike(cluster, lambda: calls() >= last)


def crash_database(cluster, dice):
    postgres = cluster.services.postgres
    postgres.primary.stop(crash=True)
    postgres.primary.start()
    postgres.await_standby()


def fail_over(cluster, dice):
    """The standby is stopped first, so that the primary dies with commits that only it has."""
    postgres = cluster.services.postgres
    if dice.random() < 0.7:
        postgres.standby.stop(crash=True)
        time.sleep(dice.uniform(0, 0.1))
    postgres.fail_over(cluster.services.database_proxy.point_at)


def interrupt_waits(function, cluster, dice):
    """While the standby is away, an administrator ends the commits' waits for it, which lets them be seen."""
    postgres = cluster.services.postgres
    waiting = f"SELECT {function}(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    [(receiver,)] = postgres.standby.administer("SELECT pid FROM pg_stat_wal_receiver")
    os.kill(receiver, signal.SIGSTOP)
    try:
        await_strike(cluster, lambda: postgres.primary.administer(waiting), interval=0.05)
        time.sleep(dice.uniform(0, 0.1))
    finally:
        os.kill(receiver, signal.SIGCONT)
    postgres.await_standby()


def cut_change(moment, cluster, dice):
    with cluster.services.database_proxy.cutting(moment, 1, CHANGE) as cut:
        await_strike(cluster, lambda: cut.happened)


def cut_any_statement(cluster, dice):
    with cluster.services.database_proxy.cutting(dice.choice(("before", "after", "refused")), 1) as cut:
        await_strike(cluster, lambda: cut.happened)


def delay_database(cluster, dice):
    proxy = cluster.services.database_proxy
    with dice.choice((proxy.stalled, partial(proxy.stalled, CHANGE), proxy.holding_answers))() as holding:
        await_strike(cluster, holding.is_set)
        time.sleep(lapse(dice))


def trouble_store(kind, cluster, dice):
    with cluster.services.store_proxy.troubled(kind, dice.randint(1, 8), seconds=lapse(dice)) as trouble:
        await_strike(cluster, lambda: trouble.is_over)


def lose_replies(cluster, dice):
    """Clients hang up as soon as they have sent a change, so a resend races with the first copy."""
    cluster.replies_to_lose = dice.randint(1, 10)
    await_strike(cluster, lambda: not cluster.replies_to_lose)


@dataclass(frozen=True)
class Fault:
    name: str
    lane: str
    strike: Callable
    times: int = 1  # in a round of the long form
    ends_a_replica: bool = False


FAULTS = [
    Fault("a replica is killed", "replicas", kill_replica, times=2, ends_a_replica=True),
    Fault("the replicas are killed during a job", "replicas", kill_during_a_job, times=2, ends_a_replica=True),
    Fault("a running job's lease ends", "jobs", end_leases, times=4),
    Fault("a replica is restarted", "replicas", restart_replica, ends_a_replica=True),
    Fault("a replica is paused", "replicas", pause_replica, times=3),
    Fault("a replica's clock is stepped", "replicas", skew_clock, times=2),
    Fault("a replica's disk is full", "replicas", partial(fail_disk, errno.ENOSPC)),
    Fault("a replica's disk fails", "replicas", partial(fail_disk, errno.EIO)),
    Fault("PostgreSQL crashes", "database", crash_database),
    Fault("PostgreSQL fails over", "database", fail_over),
    Fault("waits for the standby are cancelled", "database", partial(interrupt_waits, "pg_cancel_backend")),
    Fault("sessions end while they wait for the standby", "database", partial(interrupt_waits, "pg_terminate_backend")),
    Fault("a connection is cut before a change", "database", partial(cut_change, "before"), times=3),
    Fault("a connection is cut during a change", "database", partial(cut_change, "during"), times=3),
    Fault("a connection is cut after a change", "database", partial(cut_change, "after"), times=3),
    Fault("any statement fails", "database", cut_any_statement, times=3),
    Fault("the database is slow", "database", delay_database, times=2),
    Fault("the store is slow", "store", partial(trouble_store, "slow")),
    Fault("the store is full", "store", partial(trouble_store, "full")),
    Fault("the store fails", "store", partial(trouble_store, "failing")),
    Fault("the store throttles", "store", partial(trouble_store, "throttling")),
    Fault("the store acknowledges late", "store", partial(trouble_store, "late")),
    Fault("the store does not acknowledge", "store", partial(trouble_store, "mute")),
    Fault("the store acts after hanging up", "store", partial(trouble_store, "straggling")),
    Fault("replies are lost", "clients", lose_replies, times=8),
]
