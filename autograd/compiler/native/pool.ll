; The pool of threads. `share` runs the pieces of a job on the caller and on some workers.
;
; Each thread has a seat, and the caller's is the first. A seat holds a run of pieces, which its
; thread takes from the front, so that a core meets the same data on every step. A thread that has
; none left steals from the backs of the others. So nobody waits for a worker to wake.
;
; The caller holds the GIL throughout, which is why there is only ever one job. A worker is a bare
; thread that Python knows nothing of. `pool.py` supplies @pause, @yield and the seats.

%Seat = type { i64, i64, ptr, [13 x i64] }
;              pieces (the first in the low half, the end in the high half), state, lock, padding.
;              A worker is absent (0), asleep (1), awake (2), or could not be started (3).
%Job = type { ptr, ptr, i64, [13 x i64] }
;             function bases threads, the caller's floating-point modes

@seats = global ptr null
@closing = global i64 0
@cutoff = global i64 0 ; in nanoseconds: a shorter job stays on the caller. See `pacing.py`.
@job = global %Job zeroinitializer, align 128
@finished = global [16 x i64] zeroinitializer, align 128 ; pieces, and in the high half, failures

declare i64 @PyThread_start_new_thread(ptr, ptr)
declare i32 @PyThread_acquire_lock_timed(ptr, i64, i32)
declare void @PyThread_release_lock(ptr)
declare i32 @fegetenv(ptr)
declare i32 @fesetenv(ptr)
declare i32 @yield()

define internal ptr @seat(i64 %thread) nounwind {
  %seats = load ptr, ptr @seats
  %seat = getelementptr %Seat, ptr %seats, i64 %thread
  ret ptr %seat
}

; The number of a piece that is now this thread's alone to run, or -1.
define internal i64 @claim(ptr %seat, i1 %from.front) nounwind {
start:
  br label %look
look:
  %run = load atomic i64, ptr %seat monotonic, align 8
  %first = and i64 %run, 4294967295
  %end = lshr i64 %run, 32
  %is.empty = icmp eq i64 %first, %end
  br i1 %is.empty, label %none, label %try
try:
  %change = select i1 %from.front, i64 1, i64 -4294967296
  %rest = add i64 %run, %change
  %outcome = cmpxchg ptr %seat, i64 %run, i64 %rest acquire monotonic
  %won = extractvalue { i64, i1 } %outcome, 1
  br i1 %won, label %claimed, label %look
claimed:
  %last = sub i64 %end, 1
  %piece = select i1 %from.front, i64 %first, i64 %last
  ret i64 %piece
none:
  ret i64 -1
}

; Run the piece `given`, if there is one, and all that can be claimed. Returns a count as in
; @finished. The job cannot end before that is reported, so no piece of the next is taken for it.
define internal i64 @work(i64 %thread, i64 %given) nounwind {
start:
  %function = load ptr, ptr @job
  %bases = load ptr, ptr getelementptr (%Job, ptr @job, i32 0, i32 1)
  %threads = load i64, ptr getelementptr (%Job, ptr @job, i32 0, i32 2)
  br label %loop
loop:
  %piece = phi i64 [%given, %start], [%next, %claim]
  %owner = phi i64 [%thread, %start], [%owner.next, %claim]
  %count = phi i64 [0, %start], [%count.next, %claim]
  %is.none = icmp slt i64 %piece, 0
  br i1 %is.none, label %move, label %run
run:
  %failed = call i1 %function(ptr %bases, i64 %piece, i64 %thread)
  %one = select i1 %failed, i64 4294967297, i64 1
  %more = add i64 %count, %one
  br label %claim
move:
  %following = add i64 %owner, 1
  %wraps = icmp eq i64 %following, %threads
  %neighbour = select i1 %wraps, i64 0, i64 %following
  %all.seen = icmp eq i64 %neighbour, %thread
  br i1 %all.seen, label %done, label %claim
claim:
  %owner.next = phi i64 [%owner, %run], [%neighbour, %move]
  %count.next = phi i64 [%more, %run], [%count, %move]
  %seat = call ptr @seat(i64 %owner.next)
  %is.own = icmp eq i64 %owner.next, %thread
  %next = call i64 @claim(ptr %seat, i1 %is.own)
  br label %loop
done:
  ret i64 %count
}

; Let a moment pass, for the `turn`th time. About once a microsecond, any other thread that wants
; this core gets it. Returns true after `patience` turns, when it is time to sleep instead.
define internal i1 @idle(i64 %turn, i64 %patience) nounwind {
start:
  call void @pause()
  %phase = and i64 %turn, 63
  %is.due = icmp eq i64 %phase, 63
  br i1 %is.due, label %give.way, label %done
give.way:
  call i32 @yield()
  br label %done
done:
  %is.tired = icmp uge i64 %turn, %patience
  ret i1 %is.tired
}

define internal void @worker(ptr %number) nounwind {
start:
  %thread = ptrtoint ptr %number to i64
  %seat = call ptr @seat(i64 %thread)
  %state.at = getelementptr %Seat, ptr %seat, i32 0, i32 1
  %lock.at = getelementptr %Seat, ptr %seat, i32 0, i32 2
  %lock = load ptr, ptr %lock.at
  br label %look
look:
  %turn = phi i64 [0, %start], [0, %help], [%turn.next, %wait], [0, %sleep]
  %piece = call i64 @claim(ptr %seat, i1 true)
  %is.none = icmp slt i64 %piece, 0
  br i1 %is.none, label %wait, label %help
help:
  call i32 @fesetenv(ptr getelementptr (%Job, ptr @job, i32 0, i32 3))
  %count = call i64 @work(i64 %thread, i64 %piece)
  atomicrmw add ptr @finished, i64 %count release
  br label %look
wait:
  %turn.next = add i64 %turn, 1
  %is.tired = call i1 @idle(i64 %turn, i64 8192)
  br i1 %is.tired, label %rest, label %look
rest:
  %closing = load atomic i64, ptr @closing monotonic, align 8
  %stays = icmp eq i64 %closing, 0
  br i1 %stays, label %sleep, label %leave
sleep:
  store atomic i64 1, ptr %state.at release, align 8
  call i32 @PyThread_acquire_lock_timed(ptr %lock, i64 -1, i32 0)
  br label %look
leave:
  store atomic i64 0, ptr %state.at release, align 8
  ret void
}

; Wake a worker, or start it. One that is just falling asleep is missed until the next job.
define void @wake(i64 %thread) nounwind {
start:
  %seat = call ptr @seat(i64 %thread)
  %state.at = getelementptr %Seat, ptr %seat, i32 0, i32 1
  %state = load atomic i64, ptr %state.at acquire, align 8
  switch i64 %state, label %done [i64 0, label %absent i64 1, label %asleep]
asleep:
  store atomic i64 2, ptr %state.at monotonic, align 8
  %lock.at = getelementptr %Seat, ptr %seat, i32 0, i32 2
  %lock = load ptr, ptr %lock.at
  call void @PyThread_release_lock(ptr %lock)
  br label %done
absent:
  store atomic i64 2, ptr %state.at monotonic, align 8
  %number = inttoptr i64 %thread to ptr
  %identity = call i64 @PyThread_start_new_thread(ptr @worker, ptr %number)
  %low.half = trunc i64 %identity to i32 ; all that there is on Windows
  %is.refused = icmp eq i32 %low.half, -1
  br i1 %is.refused, label %refused, label %done
refused:
  store atomic i64 3, ptr %state.at monotonic, align 8
  br label %done
done:
  ret void
}

; Call `i1 function(ptr bases, i64 piece, i64 thread)` for each piece. Returns whether any failed.
define i1 @share(ptr %function, ptr %bases, i64 %pieces, i64 %most, i64 %nanoseconds) nounwind {
start:
  %cutoff = load i64, ptr @cutoff
  %is.short = icmp slt i64 %nanoseconds, %cutoff
  %threads = select i1 %is.short, i64 1, i64 %most
  store ptr %function, ptr @job
  store ptr %bases, ptr getelementptr (%Job, ptr @job, i32 0, i32 1)
  store i64 %threads, ptr getelementptr (%Job, ptr @job, i32 0, i32 2)
  call i32 @fegetenv(ptr getelementptr (%Job, ptr @job, i32 0, i32 3))
  store atomic i64 0, ptr @finished monotonic, align 8
  br label %deal
deal:
  %thread = phi i64 [0, %start], [%thread.next, %dealt]
  %first = phi i64 [0, %start], [%end, %dealt]
  %thread.next = add i64 %thread, 1
  %scaled = mul i64 %pieces, %thread.next
  %end = udiv i64 %scaled, %threads
  %high = shl i64 %end, 32
  %run = or i64 %high, %first
  %seat = call ptr @seat(i64 %thread)
  store atomic i64 %run, ptr %seat release, align 8
  %is.caller = icmp eq i64 %thread, 0
  br i1 %is.caller, label %dealt, label %call
call:
  call void @wake(i64 %thread)
  br label %dealt
dealt:
  %all.dealt = icmp eq i64 %thread.next, %threads
  br i1 %all.dealt, label %join, label %deal
join:
  %own.seat = call ptr @seat(i64 0)
  %piece = call i64 @claim(ptr %own.seat, i1 true)
  %own = call i64 @work(i64 0, i64 %piece)
  br label %look
look:
  %turn = phi i64 [0, %join], [%turn.next, %wait], [%turn, %nap]
  %others = load atomic i64, ptr @finished acquire, align 8
  %total = add i64 %own, %others
  %count = and i64 %total, 4294967295
  %is.over = icmp eq i64 %count, %pieces
  br i1 %is.over, label %done, label %wait
wait:
  %turn.next = add i64 %turn, 1
  %is.tired = call i1 @idle(i64 %turn, i64 8192)
  br i1 %is.tired, label %nap, label %look
nap: ; A worker may have lost its core in mid-piece, so leave it this one. Nobody frees this lock.
  %lock.at = getelementptr %Seat, ptr %own.seat, i32 0, i32 2
  %lock = load ptr, ptr %lock.at
  call i32 @PyThread_acquire_lock_timed(ptr %lock, i64 20, i32 0)
  br label %look
done:
  %failed = icmp ne i64 %total, %count
  ret i1 %failed
}
