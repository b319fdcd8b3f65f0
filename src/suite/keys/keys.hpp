#pragma once

// The keys of a case beyond its op's or model's own, as `Case::params` holds them. A key in brackets is absent unless
// the suite sets it; `auto` leaves it absent too. Durations are seconds, percentages fractions, paths absolute, and
// `${NAME}` is expanded.
//
// Every case
//   optional            boolean
//   [require]           {[gpus], [cores], [memory]}: integers; memory in bytes
//   [versus]            {key: the control's value}; see Case::versus
//   [max_regression]    fraction; only with `versus`
//   [cpus]              list of CPU numbers
//   [env]               {name: string}
//   ranks               integer, "gpus" or "cores"
//   scope               "host" or "cluster"
//   max_outlier         fraction, or null for `off`
//   repeats             integer
//   [warmup]            integer from 0
//   method              "quiet" or "plain"; always "plain" for a command
//   max_error           fraction, or null for `off`
//   [limit]             {[min], [max]}: numbers
//   [best]              "time" or "throughput"
//   [count]             integer
//   max_drift           fraction, or null for `off`
//   [accept]            boolean
//   timeout             seconds
//
// `op`, `expr`, `graph` and `model` (exactly one; workloads/workload.hpp gives their forms)
//   device              "cpu", "cuda", "cuda:N", "cuda:each" or "auto"
//   dtype               "f32", "tf32", "bf16" or "f16"
//   pass                "forward", "backward" or "train"
//   learning_rate       number; there only under `pass: train`
//   layout              "nhwc" or "nchw"
//   [part]              "A..B" or "A"; for a graph or model
//   impl                "auto", "tbench", "onednn", "simd", "libm", "cudnn", "cublas", "nvrtc", "torch",
//   "torch.compile",
//                       or "/path/lib.so:symbol" or "/path/file.py:function", which alone have a colon
//   [python]            a path, or a name to look for on PATH
//   [framework]         "torch", "jax" or "numpy"
//   fuse, check         booleans
//   [threads]           integer
//   [isa]               "sse41", "avx", "avx2", "avx2_vnni", "avx512", "avx512_vnni", "avx512_bf16", "avx512_fp16",
//                       "amx" or "neon"
//   time, patience      seconds
//   [iterations]        integer; where it is there, `time` does not count
//   cache               "warm" or "cold"
//   [data]              {input: {"file": path, or "values": nested lists of numbers; "layout": "nchw" or "nhwc"}}
//   feed                "resident" or "copy"
//   [tolerance]         number
//   [max_deviation]     fraction; only with `versus`
//   seed                integer from 0
//
// `model`, where it is the path of an ONNX file. `impl` may then be "onnxruntime"
//   [batch]             integer
//   [dims]              {name: integer from 0}
//   [runtime]           path
//   [options]           {name: string}
//
// `function` takes those too, with `impl` always "auto"
//   function            "/path/file.py:function"
//   [reference]         the same
//   [inputs]            as a graph's
//
// `command`
//   command             a string for `sh -c`, or a list of strings to run directly
//   [setup], [teardown] the same
//   [cwd], [log]        paths
//   [metric]            {"regex": valid for RE2, with a group; "unit": string, maybe empty; ["better"]: "higher" or
//                       "lower", as written or as the unit tells; "pick": "last", "first", "median", "mean", "min",
//                       "max" or an integer from 1; ["decimal"]: "point" or "comma"; "skip": integer from 0}
//                       Each entry of `metrics` has become a case with a `metric`; see Case::figure
