"""A signed message is its Ed25519 signature in base64, a space, and its JSON."""

from base64 import urlsafe_b64decode, urlsafe_b64encode

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from console.detached.messages import Addressed, Trouble
from console.gateway.controls import key_digest


class Signer:
    def __init__(self, secret: str) -> None:
        self._key = Ed25519PrivateKey.from_private_bytes(urlsafe_b64decode(secret))
        self.public_key = self._key.public_key().public_bytes_raw().hex()

    def sign(self, message: Addressed) -> str:
        body = msgspec.json.encode(message)
        return (urlsafe_b64encode(self._key.sign(body)) + b" " + body).decode()


class Verifier:
    def __init__(self, public_key: str, token: str) -> None:
        self._key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
        self.gateway = key_digest(token.encode())

    def open[Message: Addressed](self, signed: str, kind: type[Message]) -> Message:
        signature, _, body = signed.partition(" ")
        try:
            self._key.verify(urlsafe_b64decode(signature), body.encode())
        except InvalidSignature, ValueError:
            raise Trouble(
                "A snapshot was refused: it was altered, or POINTSMAN_CONSOLE_KEY is not the console's."
            ) from None
        try:
            message = msgspec.json.decode(body, type=kind)
        except msgspec.DecodeError as error:
            raise Trouble(f"A snapshot could not be read, so upgrade the gateway: {error}") from None
        if message.gateway != self.gateway:
            raise Trouble("A snapshot was refused: it is meant for another gateway.")
        return message
