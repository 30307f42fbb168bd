; The way from Python into a compiled program: a built-in function of one argument, `bound`, which
; is a tuple of floats and then arrays. In order, it
;   tests the guards, which `guards.py` explains;
;   copies the floats to the start of the arena;
;   checks each array against its row of the table, and notes its address;
;   runs the program `turns` times.
; It returns None, or else False with `done` set: -2 for a guard, -1 for an array, or the number
; of turns that went well. %Array and %Descr are NumPy's stable layouts. `run.py` fills the rest.

%Array = type { i64, ptr, ptr, i32, ptr, ptr, ptr, ptr, i32 }
;               refs type data ndim dims strides base descr flags
%Descr = type { i64, ptr, ptr, i8, i8, i8 }
;               refs type class kind char byte order
%Table = type { ptr, ptr, ptr, ptr, ptr, ptr, i64, i64, i64, i64, ptr, [0 x %Row] }
;               program bases calls ndarray None False floats arrays turns done words rows
%Guard = type { ptr, ptr, ptr, ptr, i64 }
;               getter (null after the last) holder key answer, whether the answer is a new reference
%Word = type { ptr, i64, ptr }
;              address, what should be there, the guards that decide if it is not (or null).
;              The last has no address, and the guards that always run.
%Row = type { i64, i64, ptr, i64, i64, i64 }
;             char ndim dims flags most refs, bytes to move on each turn

declare ptr @PyTuple_GetItem(ptr, i64)
declare double @PyFloat_AsDouble(ptr)
declare ptr @PyErr_Occurred()
declare void @PyErr_Clear()
declare void @Py_IncRef(ptr)
declare void @Py_DecRef(ptr)
declare i32 @PyDict_Next(ptr, ptr, ptr, ptr)

; 1 if the dict has these very keys, in order, and else 0. `keys` has their count, then each.
define i64 @has_keys(ptr %dict, ptr %keys) nounwind {
start:
  %position = alloca i64
  %key.at = alloca ptr
  store i64 0, ptr %position
  %size.at = getelementptr i64, ptr %dict, i64 2
  %size = load i64, ptr %size.at
  %count = load i64, ptr %keys
  %items = getelementptr ptr, ptr %keys, i64 1
  %same.size = icmp eq i64 %size, %count
  br i1 %same.size, label %loop, label %no
loop:
  %i = phi i64 [0, %start], [%i.next, %compare]
  %end = icmp eq i64 %i, %count
  br i1 %end, label %yes, label %compare
compare:
  call i32 @PyDict_Next(ptr %dict, ptr %position, ptr %key.at, ptr null)
  %key = load ptr, ptr %key.at
  %wanted.at = getelementptr ptr, ptr %items, i64 %i
  %wanted = load ptr, ptr %wanted.at
  %same = icmp eq ptr %key, %wanted
  %i.next = add i64 %i, 1
  br i1 %same, label %loop, label %no
yes:
  ret i64 1
no:
  ret i64 0
}

define i1 @guards_pass(ptr %guards) nounwind {
start:
  br label %loop
loop:
  %guard = phi ptr [%guards, %start], [%next, %compare]
  %getter = load ptr, ptr %guard
  %end = icmp eq ptr %getter, null
  br i1 %end, label %yes, label %get
get:
  %holder.at = getelementptr %Guard, ptr %guard, i32 0, i32 1
  %holder = load ptr, ptr %holder.at
  %key.at = getelementptr %Guard, ptr %guard, i32 0, i32 2
  %key = load ptr, ptr %key.at
  %found = call ptr %getter(ptr %holder, ptr %key)
  %is.new.at = getelementptr %Guard, ptr %guard, i32 0, i32 4
  %is.new.word = load i64, ptr %is.new.at
  %is.new = icmp ne i64 %is.new.word, 0
  br i1 %is.new, label %release, label %compare
release:
  call void @Py_DecRef(ptr %found)
  br label %compare
compare:
  %old.at = getelementptr %Guard, ptr %guard, i32 0, i32 3
  %old = load ptr, ptr %old.at
  %unchanged = icmp eq ptr %found, %old
  %next = getelementptr %Guard, ptr %guard, i32 1
  br i1 %unchanged, label %loop, label %no
yes:
  ret i1 true
no:
  call void @PyErr_Clear()
  ret i1 false
}

define ptr @entry(ptr %self, ptr %bound) nounwind {
start:
  %table.at = getelementptr %Array, ptr %self, i32 0, i32 2
  %table = load ptr, ptr %table.at
  %program = load ptr, ptr %table
  %bases.at = getelementptr %Table, ptr %table, i32 0, i32 1
  %bases = load ptr, ptr %bases.at
  %calls.at = getelementptr %Table, ptr %table, i32 0, i32 2
  %calls = load ptr, ptr %calls.at
  %ndarray.at = getelementptr %Table, ptr %table, i32 0, i32 3
  %ndarray = load ptr, ptr %ndarray.at
  %none.at = getelementptr %Table, ptr %table, i32 0, i32 4
  %false.at = getelementptr %Table, ptr %table, i32 0, i32 5
  %floats.at = getelementptr %Table, ptr %table, i32 0, i32 6
  %floats = load i64, ptr %floats.at
  %arrays.at = getelementptr %Table, ptr %table, i32 0, i32 7
  %arrays = load i64, ptr %arrays.at
  %turns.at = getelementptr %Table, ptr %table, i32 0, i32 8
  %turns = load i64, ptr %turns.at
  %done.at = getelementptr %Table, ptr %table, i32 0, i32 9
  %words.at = getelementptr %Table, ptr %table, i32 0, i32 10
  %words = load ptr, ptr %words.at
  %rows = getelementptr %Table, ptr %table, i32 0, i32 11
  %arena = load ptr, ptr %bases
  %addresses = getelementptr ptr, ptr %bases, i64 1
  store i64 -2, ptr %done.at
  br label %words.loop

words.loop:
  %word = phi ptr [%words, %start], [%word.next, %word.compare], [%word.next, %word.excused]
  %word.next = getelementptr %Word, ptr %word, i32 1
  %word.address = load ptr, ptr %word
  %words.end = icmp eq ptr %word.address, null
  br i1 %words.end, label %words.done, label %word.compare
word.compare:
  %now = load i64, ptr %word.address
  %old.at = getelementptr %Word, ptr %word, i32 0, i32 1
  %old = load i64, ptr %old.at
  %unchanged = icmp eq i64 %now, %old
  br i1 %unchanged, label %words.loop, label %word.changed
word.changed:
  %guards.at = getelementptr %Word, ptr %word, i32 0, i32 2
  %guards = load ptr, ptr %guards.at
  %is.final = icmp eq ptr %guards, null
  br i1 %is.final, label %fail, label %word.ask
word.ask:
  %pass = call i1 @guards_pass(ptr %guards)
  br i1 %pass, label %word.excused, label %fail
word.excused:
  store i64 %now, ptr %old.at
  br label %words.loop
words.done:
  %always.at = getelementptr %Word, ptr %word, i32 0, i32 2
  %always = load ptr, ptr %always.at
  %all.pass = call i1 @guards_pass(ptr %always)
  br i1 %all.pass, label %guards.done, label %fail
guards.done:
  store i64 -1, ptr %done.at
  br label %floats.loop

floats.loop:
  %f = phi i64 [0, %guards.done], [%f.next, %float]
  %floats.end = icmp eq i64 %f, %floats
  br i1 %floats.end, label %floats.done, label %float
float:
  %number = call ptr @PyTuple_GetItem(ptr %bound, i64 %f)
  %double = call double @PyFloat_AsDouble(ptr %number)
  %slot = getelementptr double, ptr %arena, i64 %f
  store double %double, ptr %slot
  %f.next = add i64 %f, 1
  br label %floats.loop
floats.done:
  %bad.float = call ptr @PyErr_Occurred()
  %floats.ok = icmp eq ptr %bad.float, null
  br i1 %floats.ok, label %arrays.loop, label %raise

arrays.loop:
  %a = phi i64 [0, %floats.done], [%a.next, %array.fits]
  %arrays.end = icmp eq i64 %a, %arrays
  br i1 %arrays.end, label %turn, label %array.type
array.type:
  %place = add i64 %a, %floats
  %array = call ptr @PyTuple_GetItem(ptr %bound, i64 %place)
  %type.at = getelementptr %Array, ptr %array, i32 0, i32 1
  %type = load ptr, ptr %type.at
  %is.array = icmp eq ptr %type, %ndarray
  br i1 %is.array, label %array.header, label %fail
array.header:
  %row = getelementptr %Row, ptr %rows, i64 %a
  %descr.at = getelementptr %Array, ptr %array, i32 0, i32 7
  %descr = load ptr, ptr %descr.at
  %char.at = getelementptr %Descr, ptr %descr, i32 0, i32 4
  %char = load i8, ptr %char.at
  %char.wanted = load i8, ptr %row
  %char.ok = icmp eq i8 %char, %char.wanted
  %order.at = getelementptr %Descr, ptr %descr, i32 0, i32 5
  %order = load i8, ptr %order.at
  %order.ok = icmp ne i8 %order, 62 ; '>' is big-endian
  %ndim.at = getelementptr %Array, ptr %array, i32 0, i32 3
  %ndim = load i32, ptr %ndim.at
  %ndim.wanted.at = getelementptr %Row, ptr %row, i32 0, i32 1
  %ndim.wanted = load i32, ptr %ndim.wanted.at
  %ndim.ok = icmp eq i32 %ndim, %ndim.wanted
  %flags.at = getelementptr %Array, ptr %array, i32 0, i32 8
  %flags = load i32, ptr %flags.at
  %flags.wanted.at = getelementptr %Row, ptr %row, i32 0, i32 3
  %flags.wanted = load i32, ptr %flags.wanted.at
  %flags.found = and i32 %flags, %flags.wanted
  %flags.ok = icmp eq i32 %flags.found, %flags.wanted
  %refs = load i32, ptr %array
  %refs.most.at = getelementptr %Row, ptr %row, i32 0, i32 4
  %refs.most = load i32, ptr %refs.most.at
  %refs.ok = icmp ule i32 %refs, %refs.most
  %ok.1 = and i1 %char.ok, %order.ok
  %ok.2 = and i1 %ok.1, %ndim.ok
  %ok.3 = and i1 %ok.2, %flags.ok
  %ok = and i1 %ok.3, %refs.ok
  %dims.at = getelementptr %Array, ptr %array, i32 0, i32 4
  %dims = load ptr, ptr %dims.at
  %dims.wanted.at = getelementptr %Row, ptr %row, i32 0, i32 2
  %dims.wanted = load ptr, ptr %dims.wanted.at
  br i1 %ok, label %axes.loop, label %fail
axes.loop:
  %axis = phi i32 [0, %array.header], [%axis.next, %axis.length]
  %axes.end = icmp eq i32 %axis, %ndim
  br i1 %axes.end, label %array.fits, label %axis.length
axis.length:
  %length.at = getelementptr i64, ptr %dims, i32 %axis
  %length = load i64, ptr %length.at
  %length.wanted.at = getelementptr i64, ptr %dims.wanted, i32 %axis
  %length.wanted = load i64, ptr %length.wanted.at
  %length.ok = icmp eq i64 %length, %length.wanted
  %axis.next = add i32 %axis, 1
  br i1 %length.ok, label %axes.loop, label %fail
array.fits:
  %data.at = getelementptr %Array, ptr %array, i32 0, i32 2
  %data = load ptr, ptr %data.at
  %address.at = getelementptr ptr, ptr %addresses, i64 %a
  store ptr %data, ptr %address.at
  %a.next = add i64 %a, 1
  br label %arrays.loop

turn:
  %done = phi i64 [0, %arrays.loop], [%done.next, %moves.loop]
  store i64 %done, ptr %done.at
  %failed = call i1 %program(ptr %bases, ptr %calls, ptr %bound)
  br i1 %failed, label %stopped, label %turned
turned:
  %done.next = add i64 %done, 1
  %turns.end = icmp eq i64 %done.next, %turns
  br i1 %turns.end, label %succeed, label %moves.loop
moves.loop: ; the arrays that move come first
  %m = phi i64 [0, %turned], [%m.next, %move]
  %move.at = getelementptr %Row, ptr %rows, i64 %m, i32 5
  %bytes = load i64, ptr %move.at
  %moves.end = icmp slt i64 %bytes, 0
  br i1 %moves.end, label %turn, label %move
move:
  %moving.at = getelementptr ptr, ptr %addresses, i64 %m
  %moving = load ptr, ptr %moving.at
  %moved = getelementptr i8, ptr %moving, i64 %bytes
  store ptr %moved, ptr %moving.at
  %m.next = add i64 %m, 1
  br label %moves.loop

stopped:
  %error = call ptr @PyErr_Occurred()
  %no.error = icmp eq ptr %error, null
  br i1 %no.error, label %fail, label %raise
raise:
  ret ptr null
succeed:
  store i64 %turns, ptr %done.at
  br label %answer
fail:
  br label %answer
answer:
  %answer.at = phi ptr [%none.at, %succeed], [%false.at, %fail]
  %result = load ptr, ptr %answer.at
  call void @Py_IncRef(ptr %result)
  ret ptr %result
}
