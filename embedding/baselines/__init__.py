"""The methods that HM-SGE is compared with. Each module holds one method and its learner."""
