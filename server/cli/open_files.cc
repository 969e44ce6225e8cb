#include "server/cli/open_files.h"

#include <sys/resource.h>

#include <algorithm>

namespace tokendrop {

PortShares ShareOpenFiles(int64_t http_wanted) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  if (const rlimit raised{limit.rlim_max, limit.rlim_max};
      setrlimit(RLIMIT_NOFILE, &raised) == 0)
    limit = raised;
  const auto files =
      static_cast<int64_t>(std::min<rlim_t>(limit.rlim_cur, 1 << 20));
  PortShares shares{.health = files / 8,
                    .http = std::min(http_wanted, files * 3 / 8),
                    .metrics = std::min<int64_t>(64, files / 16)};
  const int64_t for_the_rest = files / 8;
  shares.grpc =
      files - for_the_rest - shares.health - shares.http - shares.metrics;
  return shares;
}

}  // namespace tokendrop
