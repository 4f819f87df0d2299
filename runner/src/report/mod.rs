//! The results that scripts depend on, and their renderers.
//!
//! These types are the JSON, field for field. A later release may add fields and variants, and
//! never takes one away or changes its meaning without a new [`FORMAT`].
//!
//! ```
//! use ndwasm::report::{ExitCode, Report, Verdict};
//!
//! let json = r#"{"format": 1, "tests": [
//!     {"module": "cart", "name": "total", "verdict": "stable", "runs": 90, "factors": {}, "causes": []}
//! ]}"#;
//! let report: Report = serde_json::from_str(json)?;
//! assert_eq!(report.tests[0].verdict, Verdict::Stable);
//! assert_eq!(report.exit_code(), ExitCode::Success);
//! # Ok::<(), serde_json::Error>(())
//! ```

mod exit;
pub(crate) mod findings;
mod merge;
pub(crate) mod render;
pub(crate) mod schema;
mod share;
pub(crate) mod source;
pub(crate) mod text;
mod types;
mod verbosity;

pub use exit::ExitCode;
pub(crate) use merge::{MergeError, merge};
pub use ndwasm_model::Factor;
pub use types::audit::{Assumption, Audit, AuditedFunction, Hop, Route};
pub use types::cause::{Cause, Qualifier, Site, Step, Turn};
pub use types::coverage::{Coverage, Since};
pub use types::exploration::Exploration;
pub use types::frame::Frame;
pub use types::identity::{Kind, TestId};
pub use types::likelihood::Likelihood;
pub use types::reduction::{Milestone, OtherBug, Reduction};
pub use types::run_diff::{Event, Shrinking, Side};
pub use types::shard::{Shard, ShardWorlds};
pub use types::single::{CallState, ObservedValue, Outcome, RunReport, SystemCall, TracedChoice};
pub use types::suite::{FORMAT, Incident, Rate, Report, Sensitivity, TestReport, Unbuilt};
pub use types::verdict::Verdict;
pub(crate) use verbosity::Verbosity;
