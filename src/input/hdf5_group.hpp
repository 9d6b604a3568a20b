#pragma once

// The numeric datasets of one HDF5 group, through the serial C interface of HDF5 1.10.

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "hdf5_handle.hpp"

namespace nlpinn::input {

struct Dataset {
  std::string title;                ///< its name; with "_re" or "_im" for a part of a complex one
  std::string path;                 ///< in the file
  std::string member;               ///< of a compound, or empty
  std::vector<std::size_t> shape;   ///< without the dimensions of length 1
  std::vector<std::string> scales;  ///< by dimension: the path of its dimension scale, or empty
};

class Hdf5Group {
 public:
  Hdf5Group(const std::filesystem::path& file, const std::string& group);

  /// Its own, then the dimension scales that they have elsewhere in the file.
  [[nodiscard]] const std::vector<Dataset>& datasets() const { return datasets_; }
  [[nodiscard]] const std::vector<std::string>& subgroups() const { return subgroups_; }

  /// Row-major, with netCDF's _FillValue as NaN and its scale_factor and add_offset applied.
  [[nodiscard]] std::vector<double> read(const Dataset& dataset) const;

 private:
  void add(const std::string& path);

  std::string origin_;
  Hdf5Handle file_;
  std::vector<Dataset> datasets_;
  std::vector<std::string> subgroups_;
};

}  // namespace nlpinn::input
