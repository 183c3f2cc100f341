import base64
import json

import pytest

from initlab.kube.secret_data import hidden

PLAIN = 'pass"word-1'
ENCODED = base64.b64encode(PLAIN.encode()).decode()


@pytest.mark.parametrize("given", [{"data": {"key": ENCODED}}, {"stringData": {"key": PLAIN}}])
@pytest.mark.parametrize("printed", [PLAIN, ENCODED, json.dumps(PLAIN)[1:-1]])
def test_a_value_is_hidden_in_every_form_however_it_was_given(given, printed):
    assert hidden(f"key={printed};", [{"kind": "Secret", **given}]) == "key=(hidden by initlab);"
