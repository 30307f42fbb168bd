"""Machine code from LLVM IR. This is the only module that imports llvmlite."""

import ctypes
import functools
import struct
import sys
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

from autograd.compiler.native.codegen.ir import Target
from autograd.errors import CompileError

_PYTHON_API = "Py_DecRef Py_IncRef PyErr_Clear PyErr_Occurred PyFloat_AsDouble PyObject_CallOneArg"
_PYTHON_API += " PyObject_IsTrue PyTuple_GetItem PyDict_Next"
_TAKES_ONE_OBJECT = 8  # METH_O


@functools.cache
def _llvm() -> Any:
    if sys.platform == "emscripten":
        raise CompileError("compiling needs llvmlite, which does not run in a browser")
    usual = object.__basicsize__ == 16 and sys.byteorder == "little"
    if not usual or sys.implementation.name != "cpython":
        raise CompileError("compile needs 64-bit CPython with the GIL: run the function as it is")
    try:
        import llvmlite.binding as llvm
    except ModuleNotFoundError as error:
        raise _unusable("is not installed", "pip install llvmlite") from error
    except (ImportError, OSError) as error:  # OSError is for its shared library
        repair = "pip install --force-reinstall llvmlite"
        raise _unusable(f"could not be loaded ({error})", repair) from error
    if llvm.llvm_version_info < (15,):
        raise _unusable("is older than 0.44", "pip install --upgrade llvmlite")
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    for name in _PYTHON_API.split():
        llvm.add_symbol(name, python_function(name))
    return llvm


def _unusable(why: str, repair: str) -> CompileError:
    return CompileError(
        f"compile needs llvmlite, which {why}: run `{repair}`, or call the function without "
        "`compile`, which gives the same results"
    )


@functools.cache
def python_function(name: str) -> int:
    """The address of a function of CPython's C interface."""
    return ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value or 0


def define(name: str, address: int) -> None:
    """Let all code that is loaded from now on call a function by this name."""
    _llvm().add_symbol(name, address)


def target_for(triple: str, cpu: str, features: str) -> Target:
    present = features.split(",")
    if "+avx512f" in present:
        return Target(triple, cpu, features, vector_bytes=64, registers=32)
    if "+avx2" in present:
        return Target(triple, cpu, features, vector_bytes=32, registers=16)
    return Target(triple, cpu, features, 16, registers=16 if triple.startswith("x86") else 32)


@functools.cache
def host() -> Target:
    llvm = _llvm()
    features = llvm.get_host_cpu_features().flatten()
    return target_for(llvm.get_process_triple(), llvm.get_host_cpu_name(), features)


def _machine(target: Target, effort: int = 1) -> Any:
    family = _llvm().Target.from_triple(target.triple)
    return family.create_target_machine(target.cpu, target.features, opt=effort, jit=True)


def _new_context() -> Any:
    llvm = _llvm()
    if llvm.llvm_version_info >= (16,):
        return llvm.create_context()
    # llvmlite 0.44 reads `ptr` only if asked to, and its public switch would reach numba as well.
    return llvm.ContextRef(llvm.ffi.lib.LLVMPY_ContextCreate(True))


def _parse(text: str, target: Target) -> Any:
    # A context of its own, because one that is shared keeps every constant it has ever seen.
    module = _llvm().parse_assembly(text, _new_context())
    module.triple = target.triple
    module.verify()
    return module


def assembly(text: str, target: Target) -> str:
    return str(_machine(target).emit_assembly(_parse(text, target)))


def object_file(text: str, target: Target) -> bytes:
    """The code for a processor other than this one."""
    family = _llvm().Target.from_triple(target.triple)
    machine = family.create_target_machine(target.cpu, target.features, opt=2, codemodel="default")
    module = _parse(f'target datalayout = "{machine.target_data}"\n{text}', target)
    return bytes(machine.emit_object(module))


class Code:
    """A module's machine code, which lives as long as this does."""

    def __init__(self, text: str, target: Target, name: str, effort: int = 1) -> None:
        module = _parse(text, target)
        engine = _llvm().create_mcjit_compiler(module, _machine(target, effort))
        engine.finalize_object()
        self.address_of: Callable[[str], int] = engine.get_function_address
        self.variable: Callable[[str], int] = engine.get_global_value_address
        self.address = self.address_of(name)
        weakref.finalize(self, _release, engine, module._context).atexit = False


def _release(engine: Any, context: Any) -> None:
    engine.close()  # first, because it frees its module, which lives in the context
    context.close()


@functools.lru_cache(maxsize=16)
def load(text: str, target: Target) -> Code:
    """The code of `@program`. It holds no addresses, so equal programs can share it."""
    return Code(text, target, "program")


@functools.cache
def _entry() -> tuple[Any, ...]:
    """CPython's description of a built-in function (a PyMethodDef), and what that points to."""
    code = Code(Path(__file__).with_name("entry.ll").read_text(), host(), "entry")
    name = ctypes.create_string_buffer(b"compiled")
    fields = struct.pack("PPqP", ctypes.addressof(name), code.address, _TAKES_ONE_OBJECT, 0)
    parts = ctypes.create_string_buffer(fields), name, code
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(parts))  # needed until the last function is freed
    return parts


@functools.cache
def own_function(name: str) -> int:
    """The address of a function of `entry.ll`."""
    return int(_entry()[-1].address_of(name))


def builtin(table: Any) -> Callable[[tuple[Any, ...]], bool | None]:
    """The function of `entry.ll` for one table. Calling it costs a tenth of a ctypes call."""
    signature = ctypes.PYFUNCTYPE(
        ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
    )
    function: Callable[[tuple[Any, ...]], bool | None] = signature(
        ("PyCFunction_NewEx", ctypes.pythonapi)
    )(_entry()[0], table, None)
    return function
