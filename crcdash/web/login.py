"""Who is asking. A server that others can reach wants a name and a password with every request."""

import hmac
import logging
import math
import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Hashable
from functools import cache
from typing import Literal

from flask import Flask, Response, g, has_request_context, request
from werkzeug.security import check_password_hash, generate_password_hash

from crcdash.service.accounts import ANYBODY, FIRST_ACCOUNT, Account, Accounts

log = logging.getLogger(__name__)

When = Literal["always", "if forwarded", "never"]

_PROXY_HEADERS = (
    "forwarded",
    "x-forwarded-",
    "x-real-ip",
    "via",
    "cf-connecting-ip",
    "true-client-ip",
)
_NOBODY = Account("", "guest")
_BADGE = "crcdash_login"
_CALLBACKS = "/_dash-update-component"
# Judgements: they slow guessing and bound memory, yet forgive a few slips of the finger.
_REMEMBERED = 10_000
_FREE_TRIES_PER_NAME, _FREE_TRIES_PER_ADDRESS = 3, 60
_MAX_WAIT, _SECONDS_TO_FORGIVE = 60, 900


def visitor() -> Account:
    return g.get("account", _NOBODY) if has_request_context() else ANYBODY


def announce_first_password(accounts: Accounts) -> None:
    if password := accounts.add_first():
        words = f"Log in as {FIRST_ACCOUNT} with the password {password} (it is not shown again)"
        print(words, flush=True)


class _Failures:
    """Past some free tries, each failure doubles the wait for the next."""

    def __init__(self) -> None:
        self._counts: OrderedDict[Hashable, tuple[int, float]] = OrderedDict()

    def wait(self, who: Hashable, free_tries: int) -> float:
        count, last = self._counts.get(who, (0, 0))
        delay = min(2 ** min(count - free_tries, 10), _MAX_WAIT) if count >= free_tries else 0
        return max(last + delay - time.monotonic(), 0)

    def add(self, who: Hashable) -> None:
        count, last = self._counts.pop(who, (0, 0))
        now = time.monotonic()
        self._counts[who] = count + 1 if now - last < _SECONDS_TO_FORGIVE else 1, now
        if len(self._counts) > _REMEMBERED:
            self._counts.popitem(last=False)


@cache
def _nobodys_hash() -> str:
    """Checked for unknown names, so that the time taken does not tell which names exist."""
    return generate_password_hash(secrets.token_hex())


class _Gate:
    def __init__(self, accounts: Accounts) -> None:
        self._accounts, self._failures = accounts, _Failures()
        self._secret = secrets.token_bytes(32)
        # A hash takes a tenth of a second, too long for every poll. This holds no password.
        self._proven: set[str] = set()
        self._hashing = threading.Lock()

    def admit(
        self, name: str, password: str, address: str, badge: str
    ) -> tuple[Account, str] | float:
        """The account and its badge; or else the seconds to wait, which are 0 for a wrong password.

        A browser that shows its badge is let in while others wait. Were the password alone enough,
        guesses could be tried at full speed.
        """
        account, hashed = self._accounts.find(name) or (None, _nobodys_hash())
        proof = hmac.digest(self._secret, f"{hashed}\0{password}".encode(), "sha256").hex()
        if account and hmac.compare_digest(badge.encode(), proof.encode()):
            return account, proof
        # A whole class may be typing a guest's password from one address.
        tries = _FREE_TRIES_PER_NAME * (10 if account and account.role == "guest" else 1)
        who = {(name.lower()[:100], address): tries, address: _FREE_TRIES_PER_ADDRESS}
        with self._hashing:
            if wait := max(self._failures.wait(*each) for each in who.items()):
                return wait
            if (proof in self._proven or check_password_hash(hashed, password)) and account:
                self._proven.add(proof)
                return account, proof
            for each in who:
                self._failures.add(each)
        log.warning("A login as %r from %s failed", name[:40], address)
        return 0.0


def _is_forwarded() -> bool:
    """A proxy may add no header at all, but then it usually speaks HTTP/1.0, as no browser does."""
    is_old = request.environ.get("SERVER_PROTOCOL") == "HTTP/1.0"
    return is_old or any(name.lower().startswith(_PROXY_HEADERS) for name, _ in request.headers)


def require_login(server: Flask, accounts: Accounts, when: When) -> None:
    gate = _Gate(accounts)

    @server.before_request
    def check_login() -> Response | None:
        is_needed = when == "always" or (when == "if forwarded" and _is_forwarded())
        if request.path == "/healthz" or not is_needed:
            g.account = ANYBODY
            return None
        given = request.authorization
        if given is None or given.type != "basic":
            announce_first_password(accounts)
            return _challenge()
        address, badge = request.remote_addr or "", request.cookies.get(_BADGE, "")
        answer = gate.admit(given.username or "", given.password or "", address, badge)
        if not answer:
            return _challenge()
        if not isinstance(answer, tuple):
            seconds = str(math.ceil(answer))
            words = f"Too many failed logins. Try again in {seconds} s."
            return Response(words, 429, {"Retry-After": seconds})
        g.account, g.badge = answer
        # Each callback that changes anything asks for itself whether its visitor may.
        if not g.account.may_start_runs and request.method == "POST" and request.path != _CALLBACKS:
            refusal = '{"error": "Guests may look, but not upload."}'
            return Response(refusal, 403, mimetype="application/json")
        return None

    @server.after_request
    def give_badge(response: Response) -> Response:
        if "badge" in g and request.cookies.get(_BADGE) != g.badge:
            path = f"{request.root_path}/"
            response.set_cookie(_BADGE, g.badge, path=path, httponly=True, samesite="Strict")
        return response


def _challenge() -> Response:
    headers = {"WWW-Authenticate": 'Basic realm="crcdash", charset="UTF-8"'}
    return Response("Log in to use crcdash.", 401, headers)
