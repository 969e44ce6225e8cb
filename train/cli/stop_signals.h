#ifndef TOKENDROP_TRAIN_CLI_STOP_SIGNALS_H_
#define TOKENDROP_TRAIN_CLI_STOP_SIGNALS_H_

namespace tokendrop {

// Call it first in `main`. MPI's transport library takes SIGHUP for itself when
// it is loaded; this gives it back the meaning that it had at the start.
void RestoreHangUp();

// From now on SIGINT, SIGTERM and, but under nohup, SIGHUP only make StopAsked
// true. With `second_kills`, the same signal again has its usual effect.
void CatchStopSignals(bool second_kills);
bool StopAsked();

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_CLI_STOP_SIGNALS_H_
