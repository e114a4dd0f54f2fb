"""Moving PyTorch code to the CPU, where a run has shown that there is no GPU."""

import re

import libcst as cst
from libcst.metadata import ParentNodeProvider

from autocodabench.repair.codemod import Change, Rewriter, text_of

NO_GPU = "not compiled with CUDA|no NVIDIA driver|No CUDA GPUs are available|deserialize object on a CUDA device"
_LOOKS_UP = re.compile(r"(\.get|\.pop|attr|with)$")
_CAVEAT = "a CPU rounds otherwise than a GPU, and draws other random numbers"


class UseTheCpu(Rewriter):
    """Leaves alone what the code itself makes depend on there being a GPU."""

    def leave_SimpleString(self, original_node: cst.SimpleString, updated_node: cst.SimpleString) -> cst.BaseExpression:
        if not re.fullmatch(r"cuda(:\d+)?", updated_node.raw_value) or not self._names_a_device(original_node):
            return updated_node
        return self._noted(
            original_node, updated_node.with_changes(value=f"{updated_node.quote}cpu{updated_node.quote}")
        )

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.BaseExpression:
        method = updated_node.func
        if not isinstance(method, cst.Attribute) or method.attr.value != "cuda" or self._is_optional(original_node):
            return updated_node
        return self._noted(
            original_node, updated_node.with_changes(func=method.with_changes(attr=cst.Name("cpu")), args=[])
        )

    def leave_Attribute(self, original_node: cst.Attribute, updated_node: cst.Attribute) -> cst.BaseExpression:
        is_a_type = re.fullmatch(r"torch\.cuda\.\w+Tensor", self.imported_name(original_node) or "")
        if not is_a_type or self._is_optional(original_node):
            return updated_node
        return self._noted(original_node, self.spelled(f"torch.{original_node.attr.value}", original_node))

    def _names_a_device(self, node: cst.SimpleString) -> bool:
        """Not where it is compared or looked up: `settings["cuda"]` is no device."""
        parent = self.get_metadata(ParentNodeProvider, node)
        is_a_value = isinstance(parent, cst.Arg | cst.Assign | cst.AnnAssign | cst.Param | cst.IfExp | cst.Return)
        is_in_a_dictionary = isinstance(parent, cst.DictElement) and parent.value is node
        call = self.get_metadata(ParentNodeProvider, parent, None)
        is_first = isinstance(call, cst.Call) and bool(call.args) and call.args[0].value is node
        is_a_key = is_first and _LOOKS_UP.search(text_of(cst.ensure_type(call, cst.Call).func))
        return (is_a_value or is_in_a_dictionary) and not is_a_key and not self._is_optional(node)

    def _is_optional(self, node: cst.CSTNode) -> bool:
        while parent := self.get_metadata(ParentNodeProvider, node, None):
            if isinstance(parent, cst.If | cst.IfExp) and "cuda.is_available" in text_of(parent.test):
                return True
            node = parent
        return False

    def _noted(self, before: cst.CSTNode, after: cst.BaseExpression) -> cst.BaseExpression:
        self.changes.append(Change("cuda", text_of(before), text_of(after), _CAVEAT))
        return after
