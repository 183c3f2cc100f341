"""What curl prints of a gRPC call, with its trailers and without."""

import pytest

from initlab.node_ops.cri_channels import CriError, unframe

HEAD, MESSAGE = b"HTTP/2 200\r\ncontent-type: application/grpc\r\n", b"\0\0\0\0\2hi"


@pytest.mark.parametrize("trailers", [b"grpc-status: 0\r\n", b""])
def test_a_whole_message_is_an_answer(trailers):
    assert unframe("/Service/Call", HEAD + b"\r\n" + MESSAGE + trailers) == b"hi"


@pytest.mark.parametrize(
    ("printed", "code"),
    [
        (b"grpc-status: 5\r\ngrpc-message: not%20found\r\n\r\n", 5),
        (b"\r\n" + MESSAGE + b"grpc-status: 13\r\n", 13),
        (b"\r\n", 2),
        (b"\r\n" + MESSAGE[:-1], 2),
    ],
    ids=["in the headers", "in the trailers", "trailers lost", "cut short"],
)
def test_anything_else_is_a_failure(printed, code):
    with pytest.raises(CriError) as caught:
        unframe("/Service/Call", HEAD + printed)

    assert caught.value.code == code
