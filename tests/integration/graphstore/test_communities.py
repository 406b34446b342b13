"""The stability of community ids between stored versions."""

from support.samples import make_features
from wordstrata import HMSGE


def test_community_ids_of_most_words_equal_those_in_parent_version(workspace_with_inputs):
    workspace, features = workspace_with_inputs, make_features()
    workspace.train(HMSGE(iterations=1), "base")
    workspace.ingest(features["text"], "text", words=list(features["visual"]), replace=True)
    for version in workspace.log().itertuples():
        for parent_ref in version.parents[:1]:
            words = workspace.diff(parent_ref, version.ref).words
            assert (words["community_before"] == words["community_after"]).mean() > 0.5
