;; Each shape of atomic access, whose operands the rewriter sets aside, in a loop that it counts.
(module
  (import "wasi_snapshot_preview1" "path_open" (func $open (param i32) (result i32)))
  (memory (export "memory") 1 1)
  (table (export "table") 1 funcref)
  (elem (i32.const 0) $step)
  (global $sum (export "sum") (mut i64) (i64.const 0))
  (func $step (param $at i32) (result i64)
    (i32.atomic.store offset=8 (local.get $at) (i32.const 7))
    (i64.atomic.store32 offset=16 (local.get $at) (i64.const 9))
    (drop (i32.atomic.rmw8.add_u offset=8 (local.get $at) (call $open (local.get $at))))
    (drop (i32.atomic.rmw.cmpxchg offset=8 (local.get $at) (i32.const 7) (i32.const 11)))
    (drop (i64.atomic.rmw16.cmpxchg_u offset=16 (local.get $at) (i64.const 9) (i64.const 13)))
    (drop (i64.atomic.rmw.xchg offset=24 (local.get $at) (global.get $sum)))
    (i64.add (i64.atomic.load offset=8 (local.get $at)) (i64.atomic.load8_u offset=16 (local.get $at))))
  (func (export "_start") (local $at i32)
    (loop $again
      (global.set $sum (i64.add (global.get $sum) (call_indirect (param i32) (result i64) (local.get $at) (i32.const 0))))
      (br_if $again (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 32))) (i32.const 256))))))
