;; Spawns a thread, and traps if it finds anything that an earlier run left in its memory or its instances.
;;
;; With N arguments it grows by N times 100 pages. It then marks a word of each page that it has.
(module
  (import "env" "memory" (memory 2 2000 shared))
  (import "wasi" "thread-spawn" (func $spawn (param i32) (result i32)))
  (import "wasi_snapshot_preview1" "args_sizes_get" (func $args_sizes_get (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "random_get" (func $random_get (param i32 i32) (result i32)))
  (export "memory" (memory 0))

  ;; ndwasm hooks an allocator by these names, and the bounds of memory must be exact with one too.
  (func $malloc (param i32) (result i32) (i32.const 0))
  (func $free (param i32))

  (func $expect (param $found i32) (param $wanted i32)
    (if (i32.ne (local.get $found) (local.get $wanted)) (then unreachable)))

  ;; As the linker's does, the start function copies data only for the first thread.
  (global $starts (mut i32) (i32.const 7))
  (data $seven "\07")
  (func $start
    (call $expect (global.get $starts) (i32.const 7))
    (global.set $starts (i32.const 8))
    (if (i32.eqz (i32.load (i32.const 48))) (then (memory.init $seven (i32.const 48) (i32.const 0) (i32.const 1))))
    (data.drop $seven))
  (start $start)

  (func (export "wasi_thread_start") (param i32 i32)
    (call $expect (i32.add (global.get $starts) (i32.load (i32.const 48))) (i32.const 15))
    (call $expect (i32.atomic.rmw.xchg (i32.const 32) (i32.const 1)) (i32.const 0))
    (drop (memory.atomic.notify (i32.const 32) (i32.const 1))))

  (func (export "_start") (local $more i32) (local $at i32)
    (drop (call $spawn (i32.const 0)))
    (drop (memory.atomic.wait32 (i32.const 32) (i32.const 0) (i64.const -1)))
    ;; A choice, so that every world is run.
    (drop (call $random_get (i32.const 16) (i32.const 8)))

    (drop (call $args_sizes_get (i32.const 0) (i32.const 4)))
    (local.set $more (i32.mul (i32.sub (i32.load (i32.const 0)) (i32.const 1)) (i32.const 100)))
    (call $expect (memory.grow (local.get $more)) (i32.const 2))
    (call $expect (memory.size) (i32.add (local.get $more) (i32.const 2)))

    (local.set $at (i32.shl (memory.size) (i32.const 16)))
    (loop $each
      (call $expect (i32.load (i32.sub (local.get $at) (i32.const 4))) (i32.const 0))
      (i32.store (i32.sub (local.get $at) (i32.const 4)) (i32.const -1))
      (br_if $each (local.tee $at (i32.sub (local.get $at) (i32.const 0x10000)))))))
