import base64
import json

import pytest

from initlab.hiding.known import HIDDEN, Secrets


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def knowing(*things):
    secrets = Secrets()
    for thing in things:
        secrets.learn(thing)
    return secrets


def secret(value):
    return {"kind": "Secret", "stringData": {"key": value}}


def pod(**container):
    return {"kind": "Pod", "spec": {"containers": [{"name": "app", **container}]}}


@pytest.mark.parametrize(
    ("thing", "printed"),
    [
        (secret("Zq7"), "pin Zq7."),
        (secret("Zq7x"), "mysql -pZq7x"),
        (secret('{"db": {"word": "Zq7\\u0078"}}'), "got Zq7x"),
        (secret("postgres://shop:Zq7%21x@db/shop"), "got Zq7!x"),
        (secret("host=db word=Zq7xy"), "got Zq7xy"),
        (secret("word: Zq7 and more\nport: 5432"), "got Zq7 and more"),
        (secret(json.dumps({"auths": {"r": {"auth": encoded("robot:Zq7xy")}}})), "got Zq7xy"),
        (pod(env=[{"name": "DB_PASSWORD", "value": "Zq7"}]), "got Zq7"),
        (pod(env=[{"name": "URL", "value": "amqp://me:Zq7x@queue"}]), "got Zq7x"),
        (pod(args=["--api-key", "Zq7x"]), "got Zq7x"),
        (pod(command=["sh", "-c", "PGPASSWORD=Zq7x psql"]), "got Zq7x"),
        ({"kind": "ConfigMap", "data": {"smtp.password": "Zq7x"}}, "got Zq7x"),
    ],
)
def test_a_value_that_was_seen_is_hidden_where_nothing_else_would_give_it_away(thing, printed):
    assert "Zq7" not in knowing(thing).hide(printed)
    assert "Zq7" not in json.dumps(knowing(thing).hide_in_object(thing))


@pytest.mark.parametrize("around", ["{}", "me {}", "you {} too\n", "a longer start {}"])
@pytest.mark.parametrize("value", ["Zq7xy", "Zq7-a-long-password"])
def test_base64_that_holds_a_value_is_hidden_wherever_it_begins(value, around):
    assert knowing(secret(value)).hide(f"got {encoded(around.format(value))}") == f"got {HIDDEN}"


def test_a_short_value_spoils_neither_other_words_nor_initlabs_own_sentences_nor_an_objects_structure():
    secrets, thing = knowing(secret("app"), secret("1")), pod(image="app:1")

    assert secrets.hide("happy app 12") == f"happy {HIDDEN} 12"
    assert secrets.hide_in_own("app FAILED with exit code 1") == "app FAILED with exit code 1"
    assert secrets.hide_in_object(thing) == thing


def test_settings_that_only_speak_of_credentials_are_not_learnt():
    variables = {"DB_PASSWORD_FILE": "/run/word", "ALLOW_EMPTY_PASSWORD": "yes", "TOKEN": "$(OTHER)", "BYPASS": "all"}

    assert not knowing(pod(env=[{"name": name, "value": value} for name, value in variables.items()]))


def test_hiding_twice_changes_nothing_more():
    secrets = knowing(secret("by"))

    assert secrets.hide(once := secrets.hide("password=abc by")) == once
