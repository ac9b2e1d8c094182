"""A real scheduler and real workers on loopback give the numbers of one machine, even when a worker dies."""

import json
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import demandsheet
from demandsheet.core.findings import Findings
from demandsheet.core.progress import listening
from demandsheet.forecasting import cluster as connection
from demandsheet.forecasting import distributed as pieces
from demandsheet.ingest import sample
from tests.panels import mixed_sales

distributed = pytest.importorskip("distributed", reason="needs the extra cluster")

KEYS = ["item", "branch", "date"]


class Cluster:
    def __init__(self, folder):
        self.processes = []
        card = folder / "scheduler.json"
        self.start("scheduler", "--port", "0", "--scheduler-file", str(card))
        deadline = time.monotonic() + 60
        while not (card.exists() and card.read_text().rstrip().endswith("}")) and time.monotonic() < deadline:
            time.sleep(0.1)
        self.address = json.loads(card.read_text())["address"]
        self.workers = [self.start("worker", self.address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with distributed.Client(self.address) as client:
            client.wait_for_workers(2, timeout=60)

    def start(self, *arguments):
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *loopback]
        self.processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        return self.processes[-1]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    running = Cluster(tmp_path_factory.mktemp("cluster"))
    yield running
    for process in running.processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def sales():
    """More rows than the learning sample, shuffled, with slow movers in branches and codes in two spellings."""
    values = mixed_sales(count=2_400, length=30)
    rows = pd.MultiIndex.from_product(
        [[f"P{code}" for code in range(1_200)], ["North", "South"], pd.date_range("2021-01-01", periods=30, freq="MS")],
        names=KEYS,
    )
    table = pd.DataFrame({"quantity": values.ravel()}, rows).reset_index()
    table.loc[::7, "item"] = table["item"].str.lower()
    return table.sample(frac=0.97, random_state=0, ignore_index=True)


def test_a_plan_has_the_numbers_of_one_machine(cluster, tmp_path):
    for name, scheduler in (("here.xlsx", None), ("there.xlsx", cluster.address)):
        demandsheet.plan(sample.sales(), output=tmp_path / name, items=sample.items(), scheduler=scheduler)
    here, there = (
        pd.read_excel(tmp_path / name, "Forecast", engine="calamine") for name in ("here.xlsx", "there.xlsx")
    )
    pd.testing.assert_frame_equal(here, there)
    with distributed.Client(cluster.address) as client:
        assert any(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_stray_date_is_named_by_its_row_in_the_file(cluster, sales, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_ROWS", 20_000)
    sales = sales.copy()
    sales.loc[50_000, "date"] = pd.Timestamp("2052-01-01")
    sales.to_parquet(tmp_path / "in.parquet", row_group_size=15_000)
    with pytest.raises(demandsheet.InputError, match="C50002"):
        demandsheet.write_forecast(tmp_path / "in.parquet", tmp_path / "out.parquet", scheduler=cluster.address)
    assert not (tmp_path / "out.parquet").exists()


def test_pieces_give_the_forecasts_warnings(cluster, sales, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_ROWS", 20_000)
    sales[sales["date"] >= "2022-06-01"].to_parquet(tmp_path / "in.parquet", row_group_size=15_000)
    told = {}
    for scheduler in (None, cluster.address):
        paths = tmp_path / "in.parquet", tmp_path / "out.parquet"
        demandsheet.write_forecast(*paths, model="holt_winters", scheduler=scheduler, findings=(found := Findings()))
        told[scheduler] = {each.action for each in found if each.warning}
    assert "They are forecast by moving_average, and shown under that name." in told[cluster.address]
    assert told[None] == told[cluster.address]


def test_pieces_have_the_numbers_of_one_machine_though_a_worker_is_killed(cluster, sales, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_ROWS", 20_000)
    sales.to_parquet(tmp_path / "in.parquet", row_group_size=15_000)

    def kill_a_worker(stage, share_done):
        if stage == "Forecasting" and share_done:
            cluster.workers[0].kill()

    with listening(kill_a_worker):
        count = demandsheet.write_forecast(
            tmp_path / "in.parquet", tmp_path / "out.parquet", scheduler=cluster.address, findings=(notes := Findings())
        )
    assert cluster.workers[0].poll() is not None
    assert count == 2_400
    assert f"Units in: {sales['quantity'].sum():,.0f}." in [note.finding for note in notes]
    assert not any("read them whole" in note.finding for note in notes)
    spread, alone = (
        table.sort_values(KEYS, ignore_index=True)
        for table in (pd.read_parquet(tmp_path / "out.parquet"), demandsheet.forecast(tmp_path / "in.parquet"))
    )
    pd.testing.assert_frame_equal(spread, alone, check_exact=False, rtol=1e-6, atol=1e-9)
    assert np.ptp(alone["forecast"]) > 0


def test_a_scheduler_that_is_gone_gets_a_message(cluster, monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 1)
    cluster.processes[0].kill()
    cluster.processes[0].wait()
    with pytest.raises(demandsheet.InputError, match="No Dask scheduler answers"):
        demandsheet.forecast(sample.sales(), scheduler=cluster.address, model="naive")
