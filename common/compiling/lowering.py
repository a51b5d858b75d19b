"""Short LLVM code for what kernels do most: `game.hands[seat]` and the like.

Numba copies an array's description to the stack, field by field, each time that it is used. The optimiser takes that
out again, but writing and undoing it is a good part of the wait for the compiler.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.np.arrayobj import load_item, store_item

_DATA, _SHAPE, _STRIDES = 4, 5, 6  # places in an array's description


class _ShortLower(Lower):
    def lower_expr(self, resty: Any, expr: Any) -> Any:
        if expr.op == "getattr" and isinstance(owner := self.typeof(expr.value.name), types.Record):
            field = owner.typeof(expr.attr)
            if isinstance(field, types.NestedArray) and field == resty:
                return self._array_in(self.loadvar(expr.value.name), owner.offset(expr.attr), field)
        return super().lower_expr(resty, expr)

    def lower_getitem(self, resty: Any, expr: Any, value: Any, index: Any, signature: Any) -> Any:
        if (pointer := self._pointer_to_item(value, index)) is None:
            return super().lower_getitem(resty, expr, value, index, signature)
        array = self.typeof(value.name)
        return self.context.cast(
            self.builder, load_item(self.context, self.builder, array, pointer), array.dtype, resty
        )

    def lower_setitem(self, target_var: Any, index_var: Any, value_var: Any, signature: Any) -> Any:
        if (pointer := self._pointer_to_item(target_var, index_var)) is None:
            return super().lower_setitem(target_var, index_var, value_var, signature)
        array = self.typeof(target_var.name)
        return store_item(self.context, self.builder, array, self._cast_var(value_var, array.dtype), pointer)

    def _array_in(self, record: Any, offset: int, field: Any) -> Any:
        """All but its address is a constant."""
        sizes = [field.nitems, field.dtype.bitwidth // 8]
        known = ir.Constant(self.context.get_value_type(field), [None, None, *sizes, None, field.shape, field.strides])
        data = cgutils.get_record_member(self.builder, record, offset, self.context.get_data_type(field.dtype))
        return self.builder.insert_value(known, data, _DATA)

    def _pointer_to_item(self, array_var: Any, index_var: Any) -> Any:
        """None, unless this is an array with a whole number for each axis, and no index is to be checked."""
        array, index = self.typeof(array_var.name), self.typeof(index_var.name)
        is_tuple = isinstance(index, types.BaseTuple)
        kinds = list(index) if is_tuple else [index]
        if self.context.enable_boundscheck or not isinstance(array, types.Array) or len(kinds) != array.ndim:
            return None
        if not all(isinstance(kind, types.Integer) for kind in kinds):
            return None
        builder, described, given = self.builder, self.loadvar(array_var.name), self.loadvar(index_var.name)
        shape, strides = (
            cgutils.unpack_tuple(builder, builder.extract_value(described, at)) for at in (_SHAPE, _STRIDES)
        )
        places = []
        for axis, kind in enumerate(kinds):
            place = self.context.cast(
                builder, builder.extract_value(given, axis) if is_tuple else given, kind, types.intp
            )
            if kind.signed:  # a negative index counts from the end
                is_negative = builder.icmp_signed("<", place, place.type(0))
                place = builder.select(is_negative, builder.add(place, shape[axis]), place)
            places.append(place)
        data = builder.extract_value(described, _DATA)
        return cgutils.get_item_pointer2(self.context, builder, data, shape, strides, array.layout, places)


@register_pass(mutates_CFG=True, analysis_only=False)
class ShortLowering(NativeLowering):
    _name = "taran_short_lowering"

    @property
    def lowering_class(self) -> Any:
        return _ShortLower
