"""Compare sentences by meaning, with a sentence model in ONNX form."""

from pathlib import Path

import numpy as np
import polars as pl

from retold.runtime.arrays import Array
from retold.runtime.errors import InputError, cause_of
from retold.runtime.threads import run_blocks

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_TOKENIZER = "tokenizer.json"
_WEIGHTS = "onnx/model.onnx"
# The default model's 8-bit form is three times as fast, and moves a score by about 0.01.
_SMALL_WEIGHTS = "onnx/model_quantized.onnx"
_MOST_TOKENS = 256


def _files_of(model: str) -> tuple[Path, Path]:
    """Give the tokenizer and the weights, from a folder or else from the hub."""
    from huggingface_hub import hf_hub_download

    if (folder := Path(model).expanduser()).is_dir():
        paths = (folder / name for name in ("model.onnx", _SMALL_WEIGHTS, _WEIGHTS))
        weights = next(filter(Path.is_file, paths), None)
        if weights is None or not (folder / _TOKENIZER).is_file():
            raise InputError(f"The folder {model} must hold {_TOKENIZER} and model.onnx.")
        return folder / _TOKENIZER, weights
    name = _SMALL_WEIGHTS if model == DEFAULT_MODEL else _WEIGHTS
    try:
        return Path(hf_hub_download(model, _TOKENIZER)), Path(hf_hub_download(model, name))
    except (OSError, ValueError) as error:
        raise InputError(
            f"The model {model} is not a folder, and the Hugging Face hub did not give its "
            f"{_TOKENIZER} and {name} ({type(error).__name__}). "
            "Check the name and the network, or give --model a folder."
        ) from None


class SentenceModel:
    def __init__(self, model: str | None) -> None:
        model = model or DEFAULT_MODEL
        try:
            import onnxruntime
            import tokenizers

            tokenizer, weights = _files_of(model)
        except ImportError:
            raise InputError(
                "The semantic measure needs an extra: pip install 'retold[semantic]'."
            ) from None
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1  # Our own pool runs a sentence on each thread.
        self._truncation = tokenizers.Truncation(max_length=_MOST_TOKENS)
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(tokenizer).compile()
            self._session = onnxruntime.InferenceSession(weights, settings)
            self._inputs = [argument.name for argument in self._session.get_inputs()]
            self._size = self._embed("A trial.").size
        except Exception as error:  # onnxruntime's errors have no other base class.
            cause = cause_of(error)
            raise InputError(f"{model} is not a sentence model in ONNX form: {cause}") from None

    def _embed(self, sentence: str) -> Array:
        # One at a time, since padding would make a vector depend on the rest of its batch.
        encoding = self._tokenizer.encode(sentence, padding=None, truncation=self._truncation)
        ids = np.array([encoding.ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        tokens = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        vector: Array = tokens.reshape(-1, tokens.shape[-1]).mean(axis=0)
        return vector / np.linalg.norm(vector)

    def similarities(self, sentences: pl.Series, left: Array, right: Array) -> Array:
        """Give the cosine of each pair of rows of `sentences`, or zero if it is negative."""
        vectors = np.empty((len(sentences), self._size), np.float32)

        def embed(start: int, stop: int) -> None:
            vectors[start:stop] = [self._embed(text) for text in sentences[start:stop]]

        def compare(start: int, stop: int) -> Array:
            products: Array = vectors[left[start:stop]] * vectors[right[start:stop]]
            return products.sum(axis=1, dtype=np.float64).clip(0, 1)

        run_blocks(embed, len(sentences), 32, "Embedding sentences")
        return np.concatenate([np.empty(0), *run_blocks(compare, left.size, 4096)])
