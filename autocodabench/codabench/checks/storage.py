"""Parts that upload, and that the site then loses on their way into its storage."""

import posixpath

from autocodabench.codabench.checks.fields import Fields

BUCKET = "private"  # its name on a site that keeps the sample settings
STORED_CHARACTERS = 35  # of a part's name


def check_storage(fields: Fields) -> None:
    _check_bucket_name(fields)
    _check_overwritten_zips(fields)


def _check_bucket_name(fields: Fields) -> None:
    """The site cuts a stored file's address at the last mention of the bucket's name."""
    for path, node in {path: node for node, path in reversed(fields.datasets)}.items():
        if BUCKET in posixpath.basename(path)[:STORED_CHARACTERS]:
            message = (
                f"The name of '{path}' holds '{BUCKET}', which is the storage bucket's name on self-hosted sites."
                " There it uploads, and then cannot be fetched, so every submission that needs it fails."
            )
            fields.note("storage-name", node, message, f"Rename it, for example with 'hidden' for '{BUCKET}'.")


def _check_overwritten_zips(fields: Fields) -> None:
    last_use = {path: position for position, (_, path) in enumerate(fields.datasets)}
    for position, (node, path) in enumerate(fields.datasets):
        if path not in fields.tree.folders:
            continue
        # The site steps up twice from the path as it is written, so a closing slash changes the place.
        place = posixpath.dirname(posixpath.dirname(f"bundle/{node.value}"))
        written = posixpath.normpath(f"{place}/{posixpath.basename(path)}.zip").removeprefix("bundle/")
        if written in fields.tree.files and last_use.get(written, -1) > position:
            message = (
                f"The site zips the folder '{path}' into '{written}', which overwrites your file of that name."
                " Whatever names that file then silently gets this folder's contents, such as another task's labels."
            )
            fields.note("zip-overwritten", node, message, f"Rename '{written}', or the folder.")
