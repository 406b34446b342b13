"""The program that each rank runs in tests/e2e/test_torchrun.py. Its argument is a ratings file."""

import ipaddress
import os
import sys
from functools import partial

import psutil
import torch

from wordstrata import HMSGE, InputError, NotFoundError, WordstrataError, Workspace
from wordstrata.cli.main import main
from wordstrata.embedding.distributed import run_distributed
from wordstrata.embedding.neighbours import search
from wordstrata.embedding.parallel import MIN_KERNEL_ROWS

RANK = int(os.environ["RANK"])


def reject_unpickling(event, arguments):
    """Fail on the audit event that unpickling raises."""
    if event == "pickle.find_class":
        raise AssertionError(f"Rank {RANK} unpickled {arguments}.")


def reject_torch_serialisation(*arguments, **keywords):
    """Fail on any call, as a replacement for torch's unpickling functions."""
    raise AssertionError(f"Rank {RANK} used torch's pickle-based serialisation.")


def get_error_message(error_class, function, *arguments, **keywords):
    """Call `function`, and return the message of the `error_class` that it raises, or None."""
    try:
        function(*arguments, **keywords)
    except error_class as error:
        return str(error)


def train_run(name, method=None, **options):
    """Train the run `name` on the CPU, by default with `HMSGE()`."""
    return Workspace().train(method or HMSGE(), name, device="cpu", **options)


def check_neighbour_search():
    """Check that the exact and the approximate search equal those of a single process."""
    search.MAX_EXACT_SEARCH_ROWS = 10_000
    torch.manual_seed(0)
    vectors = torch.nn.functional.normalize(torch.randn(search.MAX_EXACT_SEARCH_ROWS + 1_000, 3))
    for row_count in (MIN_KERNEL_ROWS + 1_000, len(vectors)):
        find_neighbours = partial(search.find_all_neighbours, vectors[:row_count], 5)
        _, indices, recall = run_distributed(find_neighbours, "search", "cpu")
        assert torch.equal(indices, find_neighbours()[1])
    assert recall >= 0.99
    find_in_array = partial(search.find_all_neighbours, vectors[:99].numpy(), 5)
    assert (run_distributed(find_in_array, "search", "cpu")[1] == find_in_array()[1]).all()


def check_error_propagation():
    """Check that every rank receives an error: from the store, the ranks' calls or the codec."""
    assert "input/sound" in get_error_message(NotFoundError, train_run, "base", modalities="sound")
    assert "the same call" in get_error_message(InputError, train_run, f"rank{RANK}")
    error_class = WordstrataError if RANK else TypeError
    assert get_error_message(error_class, run_distributed, set, "set", "cpu")


def check_result_propagation(ratings_path):
    """Check that the results of `train` and `tune` are equal on all ranks."""
    run = train_run("blocks", HMSGE(block=8, iterations=1))
    assert run.ref == "blocks/joint@1"
    tuned = Workspace().tune(ratings_path, trials=2, device="cpu")
    results = repr([run, tuned.method, tuned.scores.to_dict(), tuned.trials.to_dict()])
    assert run_distributed(lambda: results, "compare", "cpu") == results


def check_listening_addresses():
    """Check that this rank and torchrun listen only on loopback."""
    addresses = [
        connection.laddr.ip
        for process in (psutil.Process(), psutil.Process().parent())
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    assert addresses
    assert all(ipaddress.ip_address(address).is_loopback for address in addresses), addresses


if __name__ == "__main__":
    if RANK:
        os.environ["NEO4J_PASSWORD"] = "wrong"  # Only rank 0 may access the store.
    torch.load = torch.distributed.distributed_c10d._unpickler = reject_torch_serialisation
    # Numba's disk cache is pickled, so the compiled search runs before the audit hook is added.
    check_neighbour_search()
    sys.addaudithook(reject_unpickling)
    check_error_propagation()
    check_result_propagation(sys.argv[1])
    check_listening_addresses()
    sys.argv[1:] = ["train", "hmsge", "--name=base", "--iterations=1", "--device=cpu", "--json"]
    main()
