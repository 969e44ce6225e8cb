#include "model/backends/cuda/packed_rows.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace tokendrop::gpu {
namespace {

size_t Bytes(int rows, size_t listed) {
  return PaddedRows(rows) * sizeof(Row) + listed * sizeof(int32_t);
}

// The part of the buffer after the rows.
class Lists {
 public:
  // Makes every row one of padding.
  Lists(Row* rows, int count)
      : start_(reinterpret_cast<int32_t*>(rows)),
        next_(reinterpret_cast<int32_t*>(
            std::fill_n(rows, PaddedRows(count), Row()))) {}

  // Gives the place of `count` new numbers.
  Row::List Append(size_t count) {
    const auto begin = static_cast<int32_t>(next_ - start_);
    next_ += count;
    return {begin, static_cast<int32_t>(next_ - start_)};
  }

  int32_t Append(absl::Span<const int32_t> values) {
    std::ranges::copy(values, next_);
    return Append(values.size()).begin;
  }

  int32_t* at(int32_t place) const { return start_ + place; }

 private:
  int32_t* start_;
  int32_t* next_;
};

// The rows of a group share one list.
void WritePlan(const AttentionPlan& plan, Row::List Row::* list, Row* rows,
               Lists& lists) {
  const int32_t first = lists.Append(plan.key_rows);
  for (int g = 0; g < plan.groups(); ++g) {
    for (int r = plan.query_offsets[g]; r < plan.query_offsets[g + 1]; ++r) {
      rows[r].*
          list = {first + plan.key_offsets[g], first + plan.key_offsets[g + 1]};
    }
  }
}

}  // namespace

int PaddedRows(int rows) {
  const int step = std::max<int>(8, std::bit_floor<unsigned>(rows) / 8);
  return (rows + step - 1) / step * step;
}

size_t EncoderRows::bytes() const { return Bytes(count(), count()); }

void EncoderRows::Write(Row* rows) const {
  Lists lists(rows, count());
  for (int s = 0; s < sources->size(); ++s) {
    const int32_t first = sources->offsets[s];
    const Row::List own = lists.Append((*sources)[s].size());
    std::iota(lists.at(own.begin), lists.at(own.end), first);
    for (int32_t r = first; r < sources->offsets[s + 1]; ++r) {
      rows[r] = {.id = sources->ids[r],
                 .position = r - first,
                 .slot = slots[r],
                 .own = own};
    }
  }
}

size_t DecoderRows::bytes() const {
  return Bytes(count(), input->history.key_rows.size() +
                            input->source.key_rows.size() +
                            input->banned.ids.size());
}

void DecoderRows::Write(Row* rows) const {
  Lists lists(rows, count());
  const int32_t banned = lists.Append(input->banned.ids);
  for (int r = 0; r < count(); ++r) {
    rows[r] = {.id = input->ids[r],
               .position = input->positions[r],
               .slot = input->slots[r],
               .candidates = candidates,
               .banned = {banned + input->banned.offsets[r],
                          banned + input->banned.offsets[r + 1]},
               .wanted = input->wanted.empty() ? -1 : input->wanted[r]};
  }
  WritePlan(input->history, &Row::own, rows, lists);
  WritePlan(input->source, &Row::source, rows, lists);
}

}  // namespace tokendrop::gpu
